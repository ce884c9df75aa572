ticket: IT-7745
opened_by: lena@example.com
project: genomics
used_gb: 470
current_quota_gb: 500
requested_quota_gb: 800
reason: the imaging project is handing its raw data over to us in August
