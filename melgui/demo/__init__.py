"""The demonstration lab: simulated patients, written as the files a lab would have."""
