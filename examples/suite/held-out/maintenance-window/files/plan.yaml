change: CHG-6120
written: 2025-04-28
system: Ledgerly
work: move to the new storage
date: 2025-05-17
duration_minutes: 90
fallback_date: 2025-05-24
approved_by: Petra Vance
contact: Samir Oduya
