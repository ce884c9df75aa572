- meter: WM-8100
  street: Larch Road
  reading_m3: 2840
  read_on: 2025-06-08
  installed: 2016-08-21
- meter: WM-8103
  street: Larch Road
  reading_m3: 8740
  read_on: 2025-02-21
  installed: 2021-09-11
- meter: WM-8106
  street: Maple Road
  reading_m3: 8755
  read_on: 2025-04-15
  installed: 2016-11-21
- meter: WM-8109
  street: Alder Road
  reading_m3: 5036
  read_on: 2025-04-10
  installed: 2020-08-02
- meter: WM-8112
  street: Maple Road
  reading_m3: 7081
  read_on: 2025-03-11
  installed: 2020-11-08
- meter: WM-8115
  street: Alder Road
  reading_m3: 1017
  read_on: 2025-03-10
  installed: 2015-02-24
- meter: WM-8118
  street: Cedar Road
  reading_m3: 2118
  read_on: 2025-06-11
  installed: 2015-09-09
- meter: WM-8121
  street: Cedar Road
  reading_m3: 204
  read_on: 2025-03-17
  installed: 2022-05-18
- meter: WM-8124
  street: Hazel Road
  reading_m3: 6474
  read_on: 2025-02-22
  installed: 2013-01-12
- meter: WM-8127
  street: Rowan Road
  reading_m3: 9269
  read_on: 2025-01-03
  installed: 2014-02-04
- meter: WM-8130
  street: Rowan Road
  reading_m3: 5286
  read_on: 2025-01-02
  installed: 2018-05-12
- meter: WM-8133
  street: Birch Road
  reading_m3: 3259
  read_on: 2025-06-21
  installed: 2018-08-20
- meter: WM-8136
  street: Hazel Road
  reading_m3: 5966
  read_on: 2025-05-18
  installed: 2019-05-16
- meter: WM-8139
  street: Alder Road
  reading_m3: 258
  read_on: 2025-04-13
  installed: 2018-06-04
- meter: WM-8142
  street: Maple Road
  reading_m3: 4094
  read_on: 2025-01-18
  installed: 2022-08-24
- meter: WM-8145
  street: Cedar Road
  reading_m3: 2774
  read_on: 2025-04-24
  installed: 2021-08-02
- meter: WM-8148
  street: Maple Road
  reading_m3: 1533
  read_on: 2025-05-24
  installed: 2016-08-09
- meter: WM-8151
  street: Hazel Road
  reading_m3: 8405
  read_on: 2025-04-09
  installed: 2019-10-25
- meter: WM-8154
  street: Hazel Road
  reading_m3: 6454
  read_on: 2025-01-25
  installed: 2018-06-26
- meter: WM-8157
  street: Cedar Road
  reading_m3: 2846
  read_on: 2025-01-06
  installed: 2023-06-20
- meter: WM-8160
  street: Cedar Road
  reading_m3: 2925
  read_on: 2025-06-12
  installed: 2018-07-26
- meter: WM-8163
  street: Cedar Road
  reading_m3: 6133
  read_on: 2025-05-22
  installed: 2020-01-28
- meter: WM-8166
  street: Maple Road
  reading_m3: 310
  read_on: 2025-02-16
  installed: 2013-05-28
- meter: WM-8169
  street: Larch Road
  reading_m3: 1380
  read_on: 2025-05-04
  installed: 2015-04-07
- meter: WM-8172
  street: Larch Road
  reading_m3: 1271
  read_on: 2025-01-22
  installed: 2012-10-14
- meter: WM-8175
  street: Larch Road
  reading_m3: 6185
  read_on: 2025-01-28
  installed: 2014-07-01
- meter: WM-8178
  street: Alder Road
  reading_m3: 2362
  read_on: 2025-04-02
  installed: 2012-10-25
- meter: WM-8181
  street: Birch Road
  reading_m3: 9217
  read_on: 2025-02-22
  installed: 2013-06-12
- meter: WM-8184
  street: Alder Road
  reading_m3: 8278
  read_on: 2025-03-01
  installed: 2022-01-26
- meter: WM-8187
  street: Alder Road
  reading_m3: 8252
  read_on: 2025-03-20
  installed: 2017-06-17
- meter: WM-8190
  street: Birch Road
  reading_m3: 5547
  read_on: 2025-01-11
  installed: 2018-08-25
- meter: WM-8193
  street: Hazel Road
  reading_m3: 4542
  read_on: 2025-02-28
  installed: 2013-09-07
- meter: WM-8196
  street: Rowan Road
  reading_m3: 2201
  read_on: 2025-03-04
  installed: 2014-07-17
- meter: WM-8199
  street: Birch Road
  reading_m3: 2349
  read_on: 2025-04-18
  installed: 2019-08-11
- meter: WM-8202
  street: Maple Road
  reading_m3: 3948
  read_on: 2025-01-01
  installed: 2012-02-05
- meter: WM-8205
  street: Cedar Road
  reading_m3: 3149
  read_on: 2025-03-24
  installed: 2016-04-10
- meter: WM-8208
  street: Larch Road
  reading_m3: 241
  read_on: 2025-04-15
  installed: 2021-07-19
- meter: WM-8211
  street: Cedar Road
  reading_m3: 4510
  read_on: 2025-02-25
  installed: 2012-05-06
- meter: WM-8214
  street: Hazel Road
  reading_m3: 541
  read_on: 2025-03-03
  installed: 2013-04-21
- meter: WM-8217
  street: Hazel Road
  reading_m3: 5529
  read_on: 2025-02-26
  installed: 2018-01-28
- meter: WM-8220
  street: Birch Road
  reading_m3: 2215
  read_on: 2025-05-06
  installed: 2018-10-25
- meter: WM-8223
  street: Alder Road
  reading_m3: 8256
  read_on: 2025-02-25
  installed: 2015-07-28
- meter: WM-8226
  street: Rowan Road
  reading_m3: 4752
  read_on: 2025-03-24
  installed: 2018-05-21
- meter: WM-8229
  street: Hazel Road
  reading_m3: 3943
  read_on: 2025-05-22
  installed: 2023-07-26
- meter: WM-8232
  street: Hazel Road
  reading_m3: 7373
  read_on: 2025-06-13
  installed: 2013-06-25
- meter: WM-8235
  street: Hazel Road
  reading_m3: 2692
  read_on: 2025-03-07
  installed: 2012-02-06
- meter: WM-8238
  street: Birch Road
  reading_m3: 6387
  read_on: 2025-03-16
  installed: 2014-07-05
- meter: WM-8241
  street: Rowan Road
  reading_m3: 3975
  read_on: 2025-01-26
  installed: 2014-09-14
- meter: WM-8244
  street: Birch Road
  reading_m3: 9424
  read_on: 2025-05-03
  installed: 2018-02-19
- meter: WM-8247
  street: Larch Road
  reading_m3: 7345
  read_on: 2025-04-01
  installed: 2021-02-26
- meter: WM-8250
  street: Hazel Road
  reading_m3: 8186
  read_on: 2025-02-17
  installed: 2016-03-18
- meter: WM-8253
  street: Larch Road
  reading_m3: 7190
  read_on: 2025-03-20
  installed: 2019-11-08
- meter: WM-8256
  street: Hazel Road
  reading_m3: 4258
  read_on: 2025-01-10
  installed: 2014-08-10
- meter: WM-8259
  street: Rowan Road
  reading_m3: 337
  read_on: 2025-03-10
  installed: 2023-04-10
- meter: WM-8262
  street: Hazel Road
  reading_m3: 745
  read_on: 2025-02-09
  installed: 2021-07-28
- meter: WM-8265
  street: Larch Road
  reading_m3: 6101
  read_on: 2025-03-23
  installed: 2013-04-01
- meter: WM-8268
  street: Hazel Road
  reading_m3: 5287
  read_on: 2025-02-18
  installed: 2023-05-21
- meter: WM-8271
  street: Rowan Road
  reading_m3: 9766
  read_on: 2025-03-27
  installed: 2022-05-12
- meter: WM-8274
  street: Alder Road
  reading_m3: 4838
  read_on: 2025-01-06
  installed: 2020-04-01
- meter: WM-8277
  street: Rowan Road
  reading_m3: 4815
  read_on: 2025-01-27
  installed: 2018-09-11
- meter: WM-8280
  street: Cedar Road
  reading_m3: 1871
  read_on: 2025-04-27
  installed: 2020-11-12
- meter: WM-8283
  street: Rowan Road
  reading_m3: 4272
  read_on: 2025-03-08
  installed: 2012-10-01
- meter: WM-8286
  street: Larch Road
  reading_m3: 9113
  read_on: 2025-04-24
  installed: 2022-02-09
- meter: WM-8289
  street: Hazel Road
  reading_m3: 5072
  read_on: 2025-01-11
  installed: 2018-10-11
- meter: WM-8292
  street: Maple Road
  reading_m3: 3038
  read_on: 2025-04-05
  installed: 2023-05-05
- meter: WM-8295
  street: Maple Road
  reading_m3: 3000
  read_on: 2025-04-26
  installed: 2017-06-10
- meter: WM-8298
  street: Rowan Road
  reading_m3: 4960
  read_on: 2025-03-11
  installed: 2022-10-01
- meter: WM-8301
  street: Cedar Road
  reading_m3: 2694
  read_on: 2025-05-03
  installed: 2018-09-24
- meter: WM-8304
  street: Larch Road
  reading_m3: 5339
  read_on: 2025-02-28
  installed: 2014-08-22
- meter: WM-8307
  street: Birch Road
  reading_m3: 6844
  read_on: 2025-02-06
  installed: 2022-05-19
- meter: WM-8310
  street: Birch Road
  reading_m3: 7141
  read_on: 2025-05-07
  installed: 2022-11-16
- meter: WM-8313
  street: Rowan Road
  reading_m3: 2124
  read_on: 2025-01-20
  installed: 2022-10-07
- meter: WM-8316
  street: Birch Road
  reading_m3: 5620
  read_on: 2025-05-24
  installed: 2016-10-11
- meter: WM-8319
  street: Hazel Road
  reading_m3: 5782
  read_on: 2025-02-09
  installed: 2014-12-22
- meter: WM-8322
  street: Rowan Road
  reading_m3: 1457
  read_on: 2025-01-18
  installed: 2013-12-01
- meter: WM-8325
  street: Birch Road
  reading_m3: 2406
  read_on: 2025-05-22
  installed: 2018-09-21
- meter: WM-8328
  street: Alder Road
  reading_m3: 7813
  read_on: 2025-05-07
  installed: 2023-01-24
- meter: WM-8331
  street: Rowan Road
  reading_m3: 9810
  read_on: 2025-05-24
  installed: 2018-07-01
- meter: WM-8334
  street: Rowan Road
  reading_m3: 9055
  read_on: 2025-03-01
  installed: 2019-02-07
- meter: WM-8337
  street: Birch Road
  reading_m3: 2624
  read_on: 2025-04-24
  installed: 2016-11-11
- meter: WM-8340
  street: Rowan Road
  reading_m3: 5974
  read_on: 2025-06-07
  installed: 2020-11-05
- meter: WM-8343
  street: Birch Road
  reading_m3: 9417
  read_on: 2025-02-07
  installed: 2013-06-18
- meter: WM-8346
  street: Rowan Road
  reading_m3: 4157
  read_on: 2025-02-02
  installed: 2013-04-08
- meter: WM-8349
  street: Larch Road
  reading_m3: 6626
  read_on: 2025-04-16
  installed: 2013-12-19
- meter: WM-8352
  street: Cedar Road
  reading_m3: 4373
  read_on: 2025-04-11
  installed: 2020-09-01
- meter: WM-8355
  street: Alder Road
  reading_m3: 3384
  read_on: 2025-03-05
  installed: 2022-05-07
- meter: WM-8358
  street: Rowan Road
  reading_m3: 4090
  read_on: 2025-01-04
  installed: 2022-06-14
- meter: WM-8361
  street: Birch Road
  reading_m3: 9033
  read_on: 2025-06-02
  installed: 2020-11-20
- meter: WM-8364
  street: Maple Road
  reading_m3: 1687
  read_on: 2025-01-14
  installed: 2020-07-11
- meter: WM-8367
  street: Cedar Road
  reading_m3: 6078
  read_on: 2025-04-12
  installed: 2015-09-04
- meter: WM-8370
  street: Larch Road
  reading_m3: 5584
  read_on: 2025-04-06
  installed: 2013-01-23
- meter: WM-8373
  street: Cedar Road
  reading_m3: 9073
  read_on: 2025-03-01
  installed: 2023-09-28
- meter: WM-8376
  street: Birch Road
  reading_m3: 9409
  read_on: 2025-04-14
  installed: 2019-07-09
- meter: WM-8379
  street: Rowan Road
  reading_m3: 8174
  read_on: 2025-06-03
  installed: 2015-07-26
- meter: WM-8382
  street: Larch Road
  reading_m3: 8735
  read_on: 2025-04-13
  installed: 2014-12-12
- meter: WM-8385
  street: Rowan Road
  reading_m3: 943
  read_on: 2025-06-28
  installed: 2014-09-11
- meter: WM-8388
  street: Cedar Road
  reading_m3: 6291
  read_on: 2025-03-20
  installed: 2016-02-10
- meter: WM-8391
  street: Cedar Road
  reading_m3: 6050
  read_on: 2025-03-25
  installed: 2015-03-25
- meter: WM-8394
  street: Maple Road
  reading_m3: 5172
  read_on: 2025-05-02
  installed: 2018-09-08
- meter: WM-8397
  street: Birch Road
  reading_m3: 8733
  read_on: 2025-06-17
  installed: 2013-04-18
- meter: WM-8400
  street: Birch Road
  reading_m3: 8559
  read_on: 2025-05-17
  installed: 2016-11-25
- meter: WM-8403
  street: Rowan Road
  reading_m3: 4914
  read_on: 2025-05-27
  installed: 2015-03-28
- meter: WM-8406
  street: Alder Road
  reading_m3: 6551
  read_on: 2025-05-26
  installed: 2017-07-20
- meter: WM-8409
  street: Birch Road
  reading_m3: 7090
  read_on: 2025-03-01
  installed: 2022-01-15
- meter: WM-8412
  street: Larch Road
  reading_m3: 2317
  read_on: 2025-03-03
  installed: 2017-04-22
- meter: WM-8415
  street: Rowan Road
  reading_m3: 2976
  read_on: 2025-04-19
  installed: 2017-01-20
- meter: WM-8418
  street: Alder Road
  reading_m3: 8070
  read_on: 2025-03-23
  installed: 2016-03-09
- meter: WM-8421
  street: Larch Road
  reading_m3: 5896
  read_on: 2025-06-05
  installed: 2019-07-28
- meter: WM-8424
  street: Maple Road
  reading_m3: 2730
  read_on: 2025-01-25
  installed: 2019-12-01
- meter: WM-8427
  street: Cedar Road
  reading_m3: 2262
  read_on: 2025-03-03
  installed: 2019-02-01
- meter: WM-8430
  street: Birch Road
  reading_m3: 9682
  read_on: 2025-01-24
  installed: 2014-02-04
- meter: WM-8433
  street: Hazel Road
  reading_m3: 1678
  read_on: 2025-06-11
  installed: 2014-12-11
- meter: WM-8436
  street: Alder Road
  reading_m3: 7542
  read_on: 2025-02-15
  installed: 2021-11-02
- meter: WM-8439
  street: Alder Road
  reading_m3: 2916
  read_on: 2025-05-22
  installed: 2014-12-17
- meter: WM-8442
  street: Maple Road
  reading_m3: 6503
  read_on: 2025-06-19
  installed: 2014-10-03
- meter: WM-8445
  street: Cedar Road
  reading_m3: 8463
  read_on: 2025-04-06
  installed: 2019-08-19
- meter: WM-8448
  street: Hazel Road
  reading_m3: 6136
  read_on: 2025-05-16
  installed: 2018-11-24
- meter: WM-8451
  street: Alder Road
  reading_m3: 7676
  read_on: 2025-02-19
  installed: 2022-11-07
- meter: WM-8454
  street: Hazel Road
  reading_m3: 6183
  read_on: 2025-03-17
  installed: 2023-07-07
- meter: WM-8457
  street: Larch Road
  reading_m3: 2817
  read_on: 2025-03-18
  installed: 2022-06-01
- meter: WM-8460
  street: Hazel Road
  reading_m3: 5988
  read_on: 2025-05-01
  installed: 2012-02-22
- meter: WM-8463
  street: Cedar Road
  reading_m3: 1720
  read_on: 2025-03-05
  installed: 2018-07-20
- meter: WM-8466
  street: Hazel Road
  reading_m3: 4656
  read_on: 2025-03-07
  installed: 2012-06-04
- meter: WM-8469
  street: Cedar Road
  reading_m3: 1226
  read_on: 2025-02-23
  installed: 2018-06-13
- meter: WM-8472
  street: Alder Road
  reading_m3: 6857
  read_on: 2025-01-12
  installed: 2017-02-10
- meter: WM-8475
  street: Rowan Road
  reading_m3: 6591
  read_on: 2025-02-01
  installed: 2017-10-22
- meter: WM-8478
  street: Rowan Road
  reading_m3: 1004
  read_on: 2025-03-05
  installed: 2014-12-14
- meter: WM-8481
  street: Rowan Road
  reading_m3: 9781
  read_on: 2025-04-17
  installed: 2012-03-21
- meter: WM-8484
  street: Rowan Road
  reading_m3: 8081
  read_on: 2025-06-05
  installed: 2012-07-05
- meter: WM-8487
  street: Rowan Road
  reading_m3: 5877
  read_on: 2025-03-21
  installed: 2018-04-11
- meter: WM-8490
  street: Maple Road
  reading_m3: 9961
  read_on: 2025-02-25
  installed: 2012-07-02
- meter: WM-8493
  street: Maple Road
  reading_m3: 6040
  read_on: 2025-04-12
  installed: 2015-03-22
- meter: WM-8496
  street: Larch Road
  reading_m3: 8840
  read_on: 2025-02-13
  installed: 2023-05-09
- meter: WM-8499
  street: Cedar Road
  reading_m3: 4339
  read_on: 2025-03-25
  installed: 2018-02-14
- meter: WM-8502
  street: Birch Road
  reading_m3: 911
  read_on: 2025-05-08
  installed: 2015-05-04
- meter: WM-8505
  street: Hazel Road
  reading_m3: 1612
  read_on: 2025-03-04
  installed: 2014-10-16
- meter: WM-8508
  street: Alder Road
  reading_m3: 9291
  read_on: 2025-02-21
  installed: 2023-04-23
- meter: WM-8511
  street: Rowan Road
  reading_m3: 6161
  read_on: 2025-01-21
  installed: 2015-12-01
- meter: WM-8514
  street: Cedar Road
  reading_m3: 5430
  read_on: 2025-03-03
  installed: 2021-07-17
- meter: WM-8517
  street: Hazel Road
  reading_m3: 1224
  read_on: 2025-01-06
  installed: 2012-09-06
- meter: WM-8520
  street: Larch Road
  reading_m3: 1024
  read_on: 2025-04-09
  installed: 2022-02-28
- meter: WM-8523
  street: Maple Road
  reading_m3: 1743
  read_on: 2025-04-13
  installed: 2013-01-13
- meter: WM-8526
  street: Rowan Road
  reading_m3: 3929
  read_on: 2025-04-21
  installed: 2012-03-15
- meter: WM-8529
  street: Hazel Road
  reading_m3: 7722
  read_on: 2025-03-15
  installed: 2013-04-10
- meter: WM-8532
  street: Cedar Road
  reading_m3: 1043
  read_on: 2025-02-02
  installed: 2020-05-07
- meter: WM-8535
  street: Maple Road
  reading_m3: 3468
  read_on: 2025-06-08
  installed: 2013-01-16
- meter: WM-8538
  street: Maple Road
  reading_m3: 417
  read_on: 2025-06-26
  installed: 2021-03-13
- meter: WM-8541
  street: Birch Road
  reading_m3: 3239
  read_on: 2025-01-15
  installed: 2014-07-19
- meter: WM-8544
  street: Birch Road
  reading_m3: 8194
  read_on: 2025-03-25
  installed: 2012-01-24
- meter: WM-8547
  street: Hazel Road
  reading_m3: 2318
  read_on: 2025-06-28
  installed: 2018-12-07
- meter: WM-8550
  street: Maple Road
  reading_m3: 2956
  read_on: 2025-03-25
  installed: 2021-06-03
- meter: WM-8553
  street: Cedar Road
  reading_m3: 5318
  read_on: 2025-03-28
  installed: 2016-08-02
- meter: WM-8556
  street: Maple Road
  reading_m3: 2558
  read_on: 2025-06-09
  installed: 2023-04-26
- meter: WM-8559
  street: Alder Road
  reading_m3: 1952
  read_on: 2025-06-27
  installed: 2017-12-13
- meter: WM-8562
  street: Rowan Road
  reading_m3: 6976
  read_on: 2025-01-07
  installed: 2021-10-04
- meter: WM-8565
  street: Birch Road
  reading_m3: 3516
  read_on: 2025-03-18
  installed: 2020-04-02
- meter: WM-8568
  street: Birch Road
  reading_m3: 8689
  read_on: 2025-03-22
  installed: 2016-12-18
- meter: WM-8571
  street: Birch Road
  reading_m3: 1752
  read_on: 2025-05-27
  installed: 2023-07-20
- meter: WM-8574
  street: Rowan Road
  reading_m3: 7826
  read_on: 2025-01-04
  installed: 2018-04-25
- meter: WM-8577
  street: Maple Road
  reading_m3: 6596
  read_on: 2025-06-24
  installed: 2017-11-26
- meter: WM-8580
  street: Cedar Road
  reading_m3: 7697
  read_on: 2025-03-19
  installed: 2019-07-18
- meter: WM-8583
  street: Larch Road
  reading_m3: 1872
  read_on: 2025-06-18
  installed: 2018-05-06
- meter: WM-8586
  street: Hazel Road
  reading_m3: 8224
  read_on: 2025-06-09
  installed: 2019-02-08
- meter: WM-8589
  street: Larch Road
  reading_m3: 9025
  read_on: 2025-03-01
  installed: 2016-09-21
- meter: WM-8592
  street: Rowan Road
  reading_m3: 8290
  read_on: 2025-06-20
  installed: 2021-10-04
- meter: WM-8595
  street: Cedar Road
  reading_m3: 8308
  read_on: 2025-06-15
  installed: 2012-06-27
- meter: WM-8598
  street: Birch Road
  reading_m3: 2862
  read_on: 2025-04-14
  installed: 2016-11-16
- meter: WM-8601
  street: Birch Road
  reading_m3: 2903
  read_on: 2025-02-10
  installed: 2020-05-22
- meter: WM-8604
  street: Hazel Road
  reading_m3: 7694
  read_on: 2025-03-23
  installed: 2016-12-03
- meter: WM-8607
  street: Alder Road
  reading_m3: 6715
  read_on: 2025-04-26
  installed: 2014-01-23
- meter: WM-8610
  street: Cedar Road
  reading_m3: 9555
  read_on: 2025-02-01
  installed: 2022-09-27
- meter: WM-8613
  street: Cedar Road
  reading_m3: 9951
  read_on: 2025-05-12
  installed: 2014-12-10
- meter: WM-8616
  street: Cedar Road
  reading_m3: 184
  read_on: 2025-01-05
  installed: 2012-09-11
- meter: WM-8619
  street: Alder Road
  reading_m3: 6221
  read_on: 2025-04-18
  installed: 2021-08-26
- meter: WM-8622
  street: Larch Road
  reading_m3: 3095
  read_on: 2025-06-26
  installed: 2015-11-16
- meter: WM-8625
  street: Rowan Road
  reading_m3: 8727
  read_on: 2025-05-11
  installed: 2020-07-27
- meter: WM-8628
  street: Birch Road
  reading_m3: 4498
  read_on: 2025-03-24
  installed: 2015-09-09
- meter: WM-8631
  street: Birch Road
  reading_m3: 7543
  read_on: 2025-05-05
  installed: 2021-06-01
- meter: WM-8634
  street: Birch Road
  reading_m3: 5754
  read_on: 2025-04-11
  installed: 2013-05-03
- meter: WM-8637
  street: Maple Road
  reading_m3: 2530
  read_on: 2025-02-24
  installed: 2013-03-28
- meter: WM-8640
  street: Maple Road
  reading_m3: 9522
  read_on: 2025-02-16
  installed: 2017-12-22
- meter: WM-8643
  street: Rowan Road
  reading_m3: 7826
  read_on: 2025-03-10
  installed: 2021-06-22
- meter: WM-8646
  street: Hazel Road
  reading_m3: 5978
  read_on: 2025-05-08
  installed: 2015-10-24
- meter: WM-8649
  street: Rowan Road
  reading_m3: 177
  read_on: 2025-01-16
  installed: 2022-05-02
- meter: WM-8652
  street: Larch Road
  reading_m3: 9350
  read_on: 2025-04-18
  installed: 2017-09-02
- meter: WM-8655
  street: Maple Road
  reading_m3: 5095
  read_on: 2025-04-20
  installed: 2021-01-17
- meter: WM-8658
  street: Larch Road
  reading_m3: 5775
  read_on: 2025-04-02
  installed: 2020-10-04
- meter: WM-8661
  street: Birch Road
  reading_m3: 1323
  read_on: 2025-03-01
  installed: 2014-10-25
- meter: WM-8664
  street: Larch Road
  reading_m3: 7544
  read_on: 2025-05-08
  installed: 2020-09-19
- meter: WM-8667
  street: Larch Road
  reading_m3: 6009
  read_on: 2025-03-09
  installed: 2015-06-24
- meter: WM-8670
  street: Rowan Road
  reading_m3: 2617
  read_on: 2025-05-05
  installed: 2016-06-26
- meter: WM-8673
  street: Maple Road
  reading_m3: 5177
  read_on: 2025-06-08
  installed: 2013-07-09
- meter: WM-8676
  street: Larch Road
  reading_m3: 4897
  read_on: 2025-06-11
  installed: 2021-07-20
- meter: WM-8679
  street: Alder Road
  reading_m3: 4753
  read_on: 2025-02-23
  installed: 2020-10-05
- meter: WM-8682
  street: Rowan Road
  reading_m3: 5680
  read_on: 2025-03-23
  installed: 2015-09-08
- meter: WM-8685
  street: Rowan Road
  reading_m3: 5711
  read_on: 2025-06-11
  installed: 2017-09-13
- meter: WM-8688
  street: Hazel Road
  reading_m3: 6798
  read_on: 2025-01-20
  installed: 2022-12-21
- meter: WM-8691
  street: Birch Road
  reading_m3: 5118
  read_on: 2025-02-02
  installed: 2016-03-17
- meter: WM-8694
  street: Rowan Road
  reading_m3: 1029
  read_on: 2025-05-06
  installed: 2021-05-01
- meter: WM-8697
  street: Birch Road
  reading_m3: 1232
  read_on: 2025-04-01
  installed: 2020-06-03
- meter: WM-8700
  street: Rowan Road
  reading_m3: 496
  read_on: 2025-06-08
  installed: 2014-06-28
- meter: WM-8703
  street: Larch Road
  reading_m3: 1769
  read_on: 2025-02-15
  installed: 2013-05-06
- meter: WM-8706
  street: Alder Road
  reading_m3: 8587
  read_on: 2025-05-22
  installed: 2019-03-17
- meter: WM-8709
  street: Rowan Road
  reading_m3: 2056
  read_on: 2025-06-04
  installed: 2017-10-11
- meter: WM-8712
  street: Rowan Road
  reading_m3: 1561
  read_on: 2025-01-13
  installed: 2015-01-19
- meter: WM-8715
  street: Maple Road
  reading_m3: 4712
  read_on: 2025-05-23
  installed: 2016-05-03
- meter: WM-8718
  street: Maple Road
  reading_m3: 2544
  read_on: 2025-02-23
  installed: 2022-08-17
- meter: WM-8721
  street: Maple Road
  reading_m3: 2100
  read_on: 2025-06-03
  installed: 2012-04-07
- meter: WM-8724
  street: Birch Road
  reading_m3: 8649
  read_on: 2025-06-28
  installed: 2015-06-07
- meter: WM-8727
  street: Hazel Road
  reading_m3: 7134
  read_on: 2025-05-28
  installed: 2022-05-10
- meter: WM-8730
  street: Rowan Road
  reading_m3: 8546
  read_on: 2025-01-10
  installed: 2014-11-16
- meter: WM-8733
  street: Alder Road
  reading_m3: 4349
  read_on: 2025-04-25
  installed: 2020-01-01
- meter: WM-8736
  street: Rowan Road
  reading_m3: 4043
  read_on: 2025-01-23
  installed: 2021-12-21
- meter: WM-8739
  street: Maple Road
  reading_m3: 3995
  read_on: 2025-03-02
  installed: 2015-01-16
- meter: WM-8742
  street: Cedar Road
  reading_m3: 7430
  read_on: 2025-01-16
  installed: 2023-10-01
- meter: WM-8745
  street: Maple Road
  reading_m3: 9267
  read_on: 2025-06-05
  installed: 2018-08-02
- meter: WM-8748
  street: Maple Road
  reading_m3: 336
  read_on: 2025-03-03
  installed: 2023-01-04
- meter: WM-8751
  street: Hazel Road
  reading_m3: 9058
  read_on: 2025-05-12
  installed: 2023-05-16
- meter: WM-8754
  street: Hazel Road
  reading_m3: 2743
  read_on: 2025-03-11
  installed: 2020-06-21
- meter: WM-8757
  street: Larch Road
  reading_m3: 1608
  read_on: 2025-02-25
  installed: 2014-04-28
- meter: WM-8760
  street: Hazel Road
  reading_m3: 353
  read_on: 2025-02-01
  installed: 2013-06-13
- meter: WM-8763
  street: Alder Road
  reading_m3: 1189
  read_on: 2025-01-15
  installed: 2021-06-28
- meter: WM-8766
  street: Larch Road
  reading_m3: 8015
  read_on: 2025-02-01
  installed: 2020-03-04
- meter: WM-8769
  street: Birch Road
  reading_m3: 3363
  read_on: 2025-06-09
  installed: 2022-02-25
- meter: WM-8772
  street: Maple Road
  reading_m3: 8901
  read_on: 2025-06-24
  installed: 2015-02-04
- meter: WM-8775
  street: Larch Road
  reading_m3: 4336
  read_on: 2025-05-22
  installed: 2022-02-10
- meter: WM-8778
  street: Alder Road
  reading_m3: 3554
  read_on: 2025-05-08
  installed: 2018-03-17
- meter: WM-8781
  street: Birch Road
  reading_m3: 4598
  read_on: 2025-03-22
  installed: 2018-07-26
- meter: WM-8784
  street: Hazel Road
  reading_m3: 5320
  read_on: 2025-06-27
  installed: 2021-11-13
- meter: WM-8787
  street: Rowan Road
  reading_m3: 1510
  read_on: 2025-03-25
  installed: 2019-06-13
- meter: WM-8790
  street: Hazel Road
  reading_m3: 6672
  read_on: 2025-04-07
  installed: 2017-09-24
- meter: WM-8793
  street: Alder Road
  reading_m3: 4493
  read_on: 2025-02-14
  installed: 2018-05-15
- meter: WM-8796
  street: Alder Road
  reading_m3: 5744
  read_on: 2025-04-04
  installed: 2021-11-11
- meter: WM-8799
  street: Maple Road
  reading_m3: 2231
  read_on: 2025-05-13
  installed: 2019-10-02
- meter: WM-8802
  street: Maple Road
  reading_m3: 3708
  read_on: 2025-01-21
  installed: 2019-05-27
- meter: WM-8805
  street: Birch Road
  reading_m3: 967
  read_on: 2025-04-20
  installed: 2012-01-28
- meter: WM-8808
  street: Hazel Road
  reading_m3: 4996
  read_on: 2025-06-25
  installed: 2020-11-17
- meter: WM-8811
  street: Hazel Road
  reading_m3: 6275
  read_on: 2025-02-28
  installed: 2019-10-17
- meter: WM-8814
  street: Hazel Road
  reading_m3: 4302
  read_on: 2025-05-14
  installed: 2017-01-17
- meter: WM-8817
  street: Rowan Road
  reading_m3: 5400
  read_on: 2025-02-11
  installed: 2017-11-14
- meter: WM-8820
  street: Maple Road
  reading_m3: 354
  read_on: 2025-03-25
  installed: 2014-04-23
- meter: WM-8823
  street: Larch Road
  reading_m3: 826
  read_on: 2025-02-21
  installed: 2018-10-14
- meter: WM-8826
  street: Larch Road
  reading_m3: 4842
  read_on: 2025-04-10
  installed: 2022-12-13
- meter: WM-8829
  street: Birch Road
  reading_m3: 1104
  read_on: 2025-06-21
  installed: 2019-05-16
- meter: WM-8832
  street: Cedar Road
  reading_m3: 5678
  read_on: 2025-02-16
  installed: 2019-04-24
- meter: WM-8835
  street: Larch Road
  reading_m3: 5840
  read_on: 2025-03-10
  installed: 2020-04-16
- meter: WM-8838
  street: Birch Road
  reading_m3: 7345
  read_on: 2025-02-04
  installed: 2019-10-28
- meter: WM-8841
  street: Hazel Road
  reading_m3: 9604
  read_on: 2025-04-28
  installed: 2016-07-23
- meter: WM-8844
  street: Cedar Road
  reading_m3: 6132
  read_on: 2025-03-13
  installed: 2018-04-03
- meter: WM-8847
  street: Maple Road
  reading_m3: 5217
  read_on: 2025-02-12
  installed: 2023-03-24
- meter: WM-8850
  street: Maple Road
  reading_m3: 447
  read_on: 2025-04-13
  installed: 2017-11-25
- meter: WM-8853
  street: Maple Road
  reading_m3: 341
  read_on: 2025-04-24
  installed: 2015-03-04
- meter: WM-8856
  street: Alder Road
  reading_m3: 6110
  read_on: 2025-04-19
  installed: 2015-01-05
- meter: WM-8859
  street: Cedar Road
  reading_m3: 6328
  read_on: 2025-04-22
  installed: 2012-12-17
- meter: WM-8862
  street: Birch Road
  reading_m3: 7518
  read_on: 2025-03-28
  installed: 2019-07-06
- meter: WM-8865
  street: Birch Road
  reading_m3: 3378
  read_on: 2025-05-28
  installed: 2013-12-04
- meter: WM-8868
  street: Rowan Road
  reading_m3: 7277
  read_on: 2025-05-16
  installed: 2017-08-07
- meter: WM-8871
  street: Hazel Road
  reading_m3: 2455
  read_on: 2025-05-14
  installed: 2017-07-15
- meter: WM-8874
  street: Maple Road
  reading_m3: 7815
  read_on: 2025-04-13
  installed: 2019-08-05
- meter: WM-8877
  street: Cedar Road
  reading_m3: 8322
  read_on: 2025-04-13
  installed: 2015-06-26
- meter: WM-8880
  street: Rowan Road
  reading_m3: 5799
  read_on: 2025-01-07
  installed: 2021-02-19
- meter: WM-8883
  street: Birch Road
  reading_m3: 7572
  read_on: 2025-03-28
  installed: 2014-12-01
- meter: WM-8886
  street: Cedar Road
  reading_m3: 2533
  read_on: 2025-01-27
  installed: 2019-04-11
- meter: WM-8889
  street: Rowan Road
  reading_m3: 194
  read_on: 2025-02-27
  installed: 2023-10-02
- meter: WM-8892
  street: Birch Road
  reading_m3: 5407
  read_on: 2025-04-26
  installed: 2014-02-20
- meter: WM-8895
  street: Alder Road
  reading_m3: 5575
  read_on: 2025-04-10
  installed: 2019-09-17
- meter: WM-8898
  street: Alder Road
  reading_m3: 3459
  read_on: 2025-04-05
  installed: 2015-09-01
- meter: WM-8901
  street: Cedar Road
  reading_m3: 6810
  read_on: 2025-06-09
  installed: 2020-06-17
- meter: WM-8904
  street: Alder Road
  reading_m3: 6223
  read_on: 2025-06-04
  installed: 2018-07-03
- meter: WM-8907
  street: Maple Road
  reading_m3: 8089
  read_on: 2025-01-06
  installed: 2015-09-05
- meter: WM-8910
  street: Alder Road
  reading_m3: 5400
  read_on: 2025-03-15
  installed: 2020-10-21
- meter: WM-8913
  street: Hazel Road
  reading_m3: 7137
  read_on: 2025-06-28
  installed: 2012-11-17
- meter: WM-8916
  street: Maple Road
  reading_m3: 6725
  read_on: 2025-03-21
  installed: 2013-01-03
- meter: WM-8919
  street: Rowan Road
  reading_m3: 5303
  read_on: 2025-02-04
  installed: 2013-07-28
- meter: WM-8922
  street: Hazel Road
  reading_m3: 4391
  read_on: 2025-03-18
  installed: 2014-01-17
- meter: WM-8925
  street: Hazel Road
  reading_m3: 8299
  read_on: 2025-03-16
  installed: 2016-08-20
- meter: WM-8928
  street: Hazel Road
  reading_m3: 9187
  read_on: 2025-01-06
  installed: 2022-07-14
- meter: WM-8931
  street: Alder Road
  reading_m3: 3433
  read_on: 2025-01-21
  installed: 2017-11-17
- meter: WM-8934
  street: Larch Road
  reading_m3: 4169
  read_on: 2025-06-02
  installed: 2015-02-05
- meter: WM-8937
  street: Birch Road
  reading_m3: 4587
  read_on: 2025-01-26
  installed: 2023-12-08
- meter: WM-8940
  street: Hazel Road
  reading_m3: 5587
  read_on: 2025-06-14
  installed: 2016-02-11
- meter: WM-8943
  street: Rowan Road
  reading_m3: 4526
  read_on: 2025-04-18
  installed: 2017-01-10
- meter: WM-8946
  street: Alder Road
  reading_m3: 2146
  read_on: 2025-01-25
  installed: 2022-08-01
- meter: WM-8949
  street: Larch Road
  reading_m3: 1604
  read_on: 2025-06-10
  installed: 2012-03-18
- meter: WM-8952
  street: Cedar Road
  reading_m3: 184
  read_on: 2025-03-17
  installed: 2012-02-03
- meter: WM-8955
  street: Larch Road
  reading_m3: 6333
  read_on: 2025-01-22
  installed: 2015-02-25
- meter: WM-8958
  street: Rowan Road
  reading_m3: 6021
  read_on: 2025-01-23
  installed: 2021-02-08
- meter: WM-8961
  street: Larch Road
  reading_m3: 5453
  read_on: 2025-05-18
  installed: 2015-07-09
- meter: WM-8964
  street: Hazel Road
  reading_m3: 1612
  read_on: 2025-01-22
  installed: 2017-01-24
- meter: WM-8967
  street: Birch Road
  reading_m3: 3270
  read_on: 2025-04-03
  installed: 2017-01-23
- meter: WM-8970
  street: Larch Road
  reading_m3: 5407
  read_on: 2025-01-16
  installed: 2012-12-21
- meter: WM-8973
  street: Larch Road
  reading_m3: 4201
  read_on: 2025-06-20
  installed: 2022-08-02
- meter: WM-8976
  street: Alder Road
  reading_m3: 8865
  read_on: 2025-02-17
  installed: 2014-05-01
- meter: WM-8979
  street: Hazel Road
  reading_m3: 1646
  read_on: 2025-02-08
  installed: 2015-03-15
- meter: WM-8982
  street: Alder Road
  reading_m3: 3144
  read_on: 2025-01-03
  installed: 2023-07-08
- meter: WM-8985
  street: Rowan Road
  reading_m3: 8829
  read_on: 2025-06-02
  installed: 2022-04-03
- meter: WM-8988
  street: Cedar Road
  reading_m3: 2248
  read_on: 2025-03-26
  installed: 2015-09-20
- meter: WM-8991
  street: Cedar Road
  reading_m3: 9392
  read_on: 2025-05-18
  installed: 2019-11-11
- meter: WM-8994
  street: Maple Road
  reading_m3: 4932
  read_on: 2025-02-11
  installed: 2012-08-11
- meter: WM-8997
  street: Hazel Road
  reading_m3: 6395
  read_on: 2025-04-07
  installed: 2018-01-25
- meter: WM-9000
  street: Larch Road
  reading_m3: 2492
  read_on: 2025-06-01
  installed: 2016-06-08
- meter: WM-9003
  street: Larch Road
  reading_m3: 3347
  read_on: 2025-04-16
  installed: 2020-11-07
- meter: WM-9006
  street: Alder Road
  reading_m3: 8264
  read_on: 2025-06-17
  installed: 2022-03-21
- meter: WM-9009
  street: Alder Road
  reading_m3: 2125
  read_on: 2025-03-15
  installed: 2021-04-05
- meter: WM-9012
  street: Birch Road
  reading_m3: 9485
  read_on: 2025-05-23
  installed: 2014-12-06
