from melgui.ui.dialogs import files
from tests.helpers import shared


def records(user):
    return user.desk.workspace.study.records


def test_correcting_a_value(user, tmp_path):
    (tmp_path / "c.csv").write_text("Case,Breslow,Ulceration,N,M\nA,1.2,no,N0,M0\n")
    user.add(tmp_path / "c.csv")
    user.desk.data.panels["clinical"].table.go_to(0, "breslow_mm")
    user.press("Correct…")
    user.dialog.value.setText("250")
    user.press("Correct")
    assert user.sees("Give a reason")
    user.dialog.reason.setText("measured again")
    user.press("Correct")
    assert user.sees("outside 0 to 100")
    user.dialog.value.setText("2,5 mm")
    user.press("Correct")
    assert user.desk.workspace.overview.scores["ajcc8"].of("A").call == "IIA"
    user.desk.data.panels["clinical"].table.go_to(0, "breslow_mm")
    user.press("Use the file's value")
    assert records(user).cases["breslow_mm"].item() == 1.2


def test_a_mapping_is_remembered_and_a_changed_file_is_previewed(user, tmp_path):
    path = tmp_path / "c.csv"
    path.write_text("Case,Tiefe,Age\nA,1.2,50\nB,2,60\n")
    user.drop(path)
    user.dialog.mapping.mapped.emit("Tiefe", "breslow_mm")
    user.wait()
    user.press("Import")
    path.write_text("Case,Tiefe,Age\nA,1.3,50\nB,2,60\n")
    user.drop(path)
    assert user.dialog.changes.frame.table.texts() == [["A", "Breslow thickness (mm)", "1.2", "1.3"]]
    user.press("Import")
    assert (len(records(user).batches), records(user).cases["breslow_mm"].tolist()) == (1, [1.3, 2])


def test_excluding_a_well_and_matching_identifiers(user, tmp_path):
    (tmp_path / "c.csv").write_text("Case,Age\nS24-001,50\n")
    (tmp_path / "p.csv").write_text("Well,Sample,Target,Ct\nA1,s24 001,miR-21,24\nB2,s24 001,miR-21,27\n")
    user.add(tmp_path / "c.csv", tmp_path / "p.csv")
    panel = user.desk.data.panels["qpcr"]
    panel.table.go_to(1, "ct")
    user.press("Exclude well…")
    user.dialog.reason.setText("bubble")
    user.press("Exclude")
    user.press("Review…")
    user.press("Tick all")
    user.press("Apply")
    assert records(user).qpcr.levels[["specimen", "ct"]].to_numpy().tolist() == [["S24-001", 24]]
    panel.tabs.setCurrentIndex(2)
    assert user.sees("Plate p.csv")


def test_a_plate_map_in_the_preview(user, monkeypatch):
    user.drop(shared("data/formats/qpcr/roche_lc480_htqpcr.txt"))
    assert user.sees("plate map of targets")
    monkeypatch.setattr(files, "choose_files", lambda *_: [shared("data/formats/qpcr/biorad_cfx_plateview_genes.csv")])
    user.dialog.maps.menu().actions()[1].trigger()
    user.wait()
    user.press("Import")
    assert "GOI1" in records(user).qpcr.wells["target"].tolist()


def test_bridging(user, demo):
    user.add(demo / "tma_discovery.csv", demo / "tma_validation.csv")
    user.press("Bridge…")
    user.press("Bridge")
    assert user.sees("R² =")
    user.press("Check the scale…")
    user.press("Declare it the same scale")
    assert user.desk.workspace.overview.scores["five-marker"].frame()["made"].sum() > 420


def test_every_tab_of_the_demonstration_and_a_real_file_closes_it(user, tmp_path):
    user.press("Explore the demonstration lab")
    for kind, panel in user.desk.data.panels.items():
        user.desk.data.show_kind(kind)
        for index in range(panel.tabs.count()):
            panel.tabs.setCurrentIndex(index)
            assert not panel.grab().isNull()
    (tmp_path / "c.csv").write_text("Case,Age\nA,50\n")
    user.drop(tmp_path / "c.csv")
    assert user.sees("close the demonstration lab")
    user.press("Import")
    assert list(records(user).cases.index) == ["A"]


def test_gene_sets_before_any_matrix(user, demo):
    user.add(demo / "gene_sets.gmt")
    panel = user.desk.data.panels["expression"]
    assert panel.isVisible()
    assert panel.table.frame.rowCount() == 0


def test_the_table_opens_at_the_file_just_imported(user, demo):
    user.add(demo / "qpcr_plate_1.txt")
    table = user.desk.data.panels["qpcr"].table
    earlier = table.frame.rowCount()
    user.press("Start")
    user.add(demo / "qpcr_plate_2.txt")
    user.qtbot.waitUntil(lambda: table.rowAt(0) == earlier)
