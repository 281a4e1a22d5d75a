"""How useful predicted risks are at a horizon."""

import numpy as np

from melgui.errors import PastFollowUp
from melgui.stats.followup import FollowUp
from melgui.stats.kaplan_meier import kaplan_meier
from melgui.stats.roc import Censoring


def brier_score(follow_up: FollowUp, risk: np.ndarray, horizon: float) -> float:
    """Weighted for censoring. Time counts from entry."""
    follow_up = follow_up.since_entry()
    died = follow_up.event & (follow_up.time <= horizon)
    survived = follow_up.time > horizon
    if not survived.any():
        raise PastFollowUp
    followed = Censoring(follow_up).before(np.minimum(follow_up.time, np.nextafter(horizon, np.inf)))
    return float(np.mean((died * (1 - risk) ** 2 + survived * risk**2) / followed))


def net_benefit(follow_up: FollowUp, treated: np.ndarray, horizon: float, thresholds: np.ndarray) -> np.ndarray:
    """Of acting on these patients, for each risk at which acting would be worth it."""
    if not treated.any():
        return np.zeros(len(thresholds))
    risk = 1 - kaplan_meier(follow_up[treated]).at(horizon).value
    return treated.mean() * (risk - (1 - risk) * thresholds / (1 - thresholds))
