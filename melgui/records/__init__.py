"""What a lab has: patients, cases, specimens, their measurements, and the QC on them."""
