# Each test quotes its source under `passages`; `span` is where that quote stands in `doc`.
# After editing a page, run `pytest tests/examples`: it gives the right span for any that moved.

- id: trial-length
  question: How long does the free trial last?
  references: [21 days]
  doc: getting-started.md
  span: [596, 676]
  passages: [Every new account begins with a free trial of the Grower plan that lasts 21 days]
  tags: [setup]

- id: pairing-button
  question: How long do I hold the button to pair a sensor?
  references: [5 seconds]
  doc: getting-started.md
  span: [960, 1012]
  passages: [Pair each sensor by holding its button for 5 seconds]
  tags: [setup]

- id: zones-per-site
  question: What is the largest number of zones that a site can have?
  references: ["40"]
  doc: getting-started.md
  span: [1567, 1613]
  passages: [One site can be divided into at most 40 zones.]
  tags: [setup]

- id: android-version
  question: Which version of Android does the phone app need?
  references: [Android 11]
  doc: getting-started.md
  span: [396, 461]
  passages: [The phone app runs on iOS 16 or later and on Android 11 or later.]
  tags: [setup]

- id: change-units
  question: Where can I switch from Celsius to Fahrenheit?
  references: [Profile > Units]
  doc: getting-started.md
  span: [2463, 2497]
  passages: [Change them under Profile > Units.]
  tags: [setup, paraphrased]

- id: grower-price
  question: How much does the Grower plan cost per month?
  references: [$39]
  doc: billing/plans.md
  span: [489, 525]
  passages: [The Grower plan costs $39 per month.]
  tags: [pricing]
  group: plan-prices

- id: estate-price
  question: What is the monthly price of the Estate plan?
  references: [$149]
  doc: billing/plans.md
  span: [783, 820]
  passages: [The Estate plan costs $149 per month.]
  tags: [pricing]
  group: plan-prices

- id: seedling-sensors
  question: How many sensors does the Seedling plan cover?
  references: [3 sensors]
  doc: billing/plans.md
  span: [266, 310]
  passages: [It covers up to 3 sensors and a single user.]
  tags: [pricing]
  group: plan-sensors

- id: grower-sensors
  question: How many sensors does the Grower plan cover?
  references: [25 sensors]
  doc: billing/plans.md
  span: [526, 564]
  passages: [It covers up to 25 sensors and 5 users]
  tags: [pricing]
  group: plan-sensors

- id: estate-sensors
  question: How many sensors can I have on Estate?
  references: [150 sensors]
  doc: billing/plans.md
  span: [821, 872]
  passages: [It covers up to 150 sensors and any number of users]
  tags: [pricing]
  group: plan-sensors

- id: yearly-discount
  question: What discount do I get for paying yearly?
  references: [15%]
  doc: billing/plans.md
  span: [1047, 1129]
  passages: [Customers who pay for a year in advance get a discount of 15% on either paid plan.]
  tags: [pricing]

- id: extra-sensor
  question: How much does an extra sensor cost per month?
  references: [$1.50]
  doc: billing/plans.md
  span: [1183, 1259]
  passages: [Each extra sensor beyond the allowance of a paid plan costs $1.50 per month.]
  tags: [pricing]

- id: extra-text
  question: What does an extra text message alert cost?
  references: [6 cents]
  doc: billing/plans.md
  span: [1260, 1330]
  passages: [Text messages beyond the monthly allowance are billed at 6 cents each.]
  tags: [pricing]

- id: cellular-price
  question: How much is the cellular data add-on?
  references: [$12]
  doc: billing/plans.md
  span: [1331, 1400]
  passages: [The cellular data add-on for a Trellis G2 gateway costs $12 per month]
  tags: [pricing]

- id: estate-history
  question: For how long are readings kept on the Estate plan?
  references: [7 years]
  doc: billing/plans.md
  span: [878, 907]
  passages: [readings are kept for 7 years]
  tags: [pricing]

- id: school-price
  question: What do schools pay for the Grower plan?
  references: [half price]
  doc: billing/plans.md
  span: [1473, 1554]
  passages: ["Schools, universities and registered charities get the Grower plan at half price."]
  tags: [pricing]

- id: grace-period
  question: How long is the grace period after a failed payment?
  references: [14 days]
  doc: billing/payments-and-refunds.md
  span: [1038, 1104]
  passages: [The service carries on as normal during a grace period of 14 days.]
  tags: [billing]

- id: downgrade-date
  question: When does a downgrade take effect?
  references: [at the end of the current billing period]
  doc: billing/payments-and-refunds.md
  span: [772, 838]
  passages: [A downgrade takes effect at the end of the current billing period.]
  tags: [billing]

- id: bank-transfer
  question: Who can pay by bank transfer?
  references: [Estate customers who pay yearly]
  doc: billing/payments-and-refunds.md
  span: [180, 252]
  passages: [Payment by bank transfer is open only to Estate customers who pay yearly]
  tags: [billing]

- id: yearly-refund
  question: How long do I have to get all my money back on an annual plan?
  references: [45 days]
  doc: billing/payments-and-refunds.md
  span: [1967, 2037]
  passages: [A yearly subscription is refunded in full if you cancel within 45 days]
  tags: [billing, paraphrased]

- id: hibernation-price
  question: What does it cost to hibernate a site?
  references: [$5]
  doc: billing/payments-and-refunds.md
  span: [2555, 2592]
  passages: [A hibernating site costs $5 per month]
  tags: [billing]
  group: hibernation

- id: hibernation-length
  question: For how much of the year can I pause my subscription?
  references: [6 months]
  doc: billing/payments-and-refunds.md
  span: [2658, 2721]
  passages: [A site may hibernate for at most 6 months in any calendar year.]
  tags: [billing, paraphrased]
  group: hibernation

- id: credit-expiry
  question: When does account credit expire?
  references: [18 months]
  doc: billing/payments-and-refunds.md
  span: [2164, 2225]
  passages: ["Credit can be spent on hardware, and expires after 18 months."]
  tags: [billing]

- id: s1-battery
  question: Which batteries does the Sprout S1 take?
  references: [AA alkaline]
  doc: hardware/sprout-s1.md
  span: [462, 494]
  passages: [It runs on two AA alkaline cells]
  tags: [hardware]

- id: s1-accuracy
  question: What is the temperature accuracy of the Sprout S1?
  references: [0.5 °C]
  doc: hardware/sprout-s1.md
  span: [303, 333]
  passages: [Temperature accuracy | ±0.5 °C]
  tags: [hardware, table]
  group: sprout-accuracy

- id: s1-storage
  question: How many readings can a Sprout S1 store when it cannot reach a gateway?
  references: ["288"]
  doc: hardware/sprout-s1.md
  span: [871, 907]
  passages: [the sensor stores up to 288 readings]
  tags: [hardware]
  group: sprout-storage

- id: s2-price
  question: How much does the Sprout S2 sell for?
  references: [$89]
  doc: hardware/sprout-s2.md
  span: [106, 123]
  passages: [It sells for $89.]
  tags: [hardware]

- id: s2-battery-life
  question: How long does the cell in a Sprout S2 last?
  references: [3 years]
  doc: hardware/sprout-s2.md
  span: [513, 576]
  passages: [At the default reporting interval the cell lasts about 3 years.]
  tags: [hardware]

- id: s2-ingress
  question: What is the ingress protection rating of the Sprout S2?
  references: [IP66]
  doc: hardware/sprout-s2.md
  span: [401, 426]
  passages: [Ingress protection | IP66]
  tags: [hardware, table]

- id: s2-storage
  question: How many readings can a Sprout S2 store while it is out of touch?
  references: ["4,000"]
  doc: hardware/sprout-s2.md
  span: [841, 879]
  passages: ["the sensor stores up to 4,000 readings"]
  tags: [hardware]
  group: sprout-storage

- id: pro-accuracy
  question: What is the temperature accuracy of the Sprout S2 Pro?
  references: [0.1 °C]
  doc: hardware/sprout-s2-pro.md
  span: [327, 357]
  passages: [Temperature accuracy | ±0.1 °C]
  tags: [hardware, table]
  group: sprout-accuracy

- id: pro-co2-range
  question: What CO2 range does the Sprout S2 Pro measure?
  references: ["400 to 5,000 ppm"]
  doc: hardware/sprout-s2-pro.md
  span: [395, 423]
  passages: ["CO2 range | 400 to 5,000 ppm"]
  tags: [hardware, table]

- id: pro-darkness
  question: How long does the S2 Pro run with no sunlight?
  references: [20 days]
  doc: hardware/sprout-s2-pro.md
  span: [612, 667]
  passages: [In complete darkness a full charge lasts about 20 days.]
  tags: [hardware, paraphrased]

- id: pro-interval
  question: What is the shortest reporting interval of the Sprout S2 Pro?
  references: [30 seconds]
  doc: hardware/sprout-s2-pro.md
  span: [814, 866]
  passages: [The shortest interval that can be set is 30 seconds.]
  tags: [hardware]

- id: probe-dripper
  question: How far from a dripper should the soil probe be?
  references: [15 cm]
  doc: hardware/taproot-probe.md
  span: [552, 598]
  passages: [Keep the probe at least 15 cm from any dripper]
  tags: [hardware]

- id: probe-settling
  question: How long do the readings of a new soil probe take to settle?
  references: [48 hours]
  doc: hardware/taproot-probe.md
  span: [655, 693]
  passages: [Readings take about 48 hours to settle]
  tags: [hardware]

- id: probe-profile
  question: Which substrate profile does a new Taproot start with?
  references: [mineral soil]
  doc: hardware/taproot-probe.md
  span: [865, 922]
  passages: [The profile that a new probe starts with is mineral soil.]
  tags: [hardware]

- id: g1-capacity
  question: How many sensors can one Trellis G1 serve?
  references: [30 sensors]
  doc: hardware/trellis-g1.md
  span: [181, 217]
  passages: [One gateway serves up to 30 sensors.]
  tags: [hardware]
  group: gateway-capacity

- id: g1-offline
  question: How long does the Trellis G1 hold readings when the internet is down?
  references: [24 hours]
  doc: hardware/trellis-g1.md
  span: [664, 722]
  passages: ["While the internet is down, it holds readings for 24 hours"]
  tags: [hardware]
  group: gateway-offline

- id: g1-reset
  question: How do I factory reset a Trellis G1?
  references: [paper clip]
  doc: hardware/trellis-g1.md
  span: [817, 888]
  passages: [Press a paper clip into the hole beside the power socket for 10 seconds]
  tags: [hardware]

- id: g2-capacity
  question: How many sensors can one Trellis G2 serve?
  references: [200 sensors]
  doc: hardware/trellis-g2.md
  span: [181, 217]
  passages: [One gateway serves up to 200 sensors]
  tags: [hardware]
  group: gateway-capacity

- id: g2-offline
  question: How long does the Trellis G2 hold readings when the internet is down?
  references: [14 days]
  doc: hardware/trellis-g2.md
  span: [778, 835]
  passages: ["While the internet is down, it holds readings for 14 days"]
  tags: [hardware]
  group: gateway-offline

- id: g2-backup
  question: How long does the backup battery of the Trellis G2 last?
  references: [18 hours]
  doc: hardware/trellis-g2.md
  span: [668, 714]
  passages: [a backup battery keeps it running for 18 hours]
  tags: [hardware]

- id: sensor-density
  question: How many air sensors should I plan for a house under glass?
  references: [one air sensor for every 250 square metres, one per 250 square metres]
  doc: hardware/installation-guide.md
  span: [659, 718]
  passages: [plan one air sensor for every 250 square metres under glass]
  tags: [setup]

- id: signal-strength
  question: What signal strength is good enough for a sensor's position?
  references: ["-105 dBm"]
  doc: hardware/installation-guide.md
  span: [999, 1069]
  passages: [Anything better than -105 dBm is good enough for a permanent position.]
  tags: [setup]

- id: gateway-height
  question: How high should the gateway be mounted?
  references: [2.5 metres]
  doc: hardware/installation-guide.md
  span: [1498, 1538]
  passages: [no lower than 2.5 metres above the floor]
  tags: [setup, far-from-heading]

- id: bracket-torque
  question: What torque do the gateway's bracket bolts need?
  references: [4 Nm]
  doc: hardware/installation-guide.md
  span: [2040, 2073]
  passages: [Tighten the bracket bolts to 4 Nm]
  tags: [setup, far-from-heading]

- id: sensor-height
  question: At what height should an air sensor hang?
  references: [top of the canopy]
  doc: hardware/installation-guide.md
  span: [2320, 2372]
  passages: [The right height is level with the top of the canopy]
  tags: [setup]

- id: heater-distance
  question: How close to a heater can I hang a sensor?
  references: [3 metres]
  doc: hardware/installation-guide.md
  span: [2824, 2893]
  passages: ["Stay at least 3 metres away from heaters, doors and evaporative pads."]
  tags: [setup, far-from-heading]

- id: humidity-check
  question: How often should humidity be calibrated?
  references: [every 12 months, once a year]
  doc: hardware/calibration.md
  span: [218, 254]
  passages: [Check humidity once every 12 months.]
  tags: [hardware]
  group: calibration-interval

- id: co2-check
  question: How often should CO2 be calibrated?
  references: [every 6 months, twice a year]
  doc: hardware/calibration.md
  span: [641, 671]
  passages: [Check CO2 once every 6 months.]
  tags: [hardware]
  group: calibration-interval

- id: certificate-price
  question: What does a calibration certificate cost?
  references: [$45]
  doc: hardware/calibration.md
  span: [1209, 1260]
  passages: [A calibration certificate costs $45 for each sensor]
  tags: [hardware]

- id: default-delay
  question: What delay does a new alert rule have?
  references: [10 minutes]
  doc: platform/alerts.md
  span: [339, 376]
  passages: [A new rule has a delay of 10 minutes.]
  tags: [alerts]

- id: digest-time
  question: At what time is the daily digest emailed?
  references: ["06:00"]
  doc: platform/alerts.md
  span: [841, 894]
  passages: ["the daily digest, which is emailed at 06:00 site time"]
  tags: [alerts]

- id: escalation-wait
  question: How soon does an unacknowledged Critical alert escalate to the next contact?
  references: [7 minutes]
  doc: platform/alerts.md
  span: [1561, 1622]
  passages: ["If nobody responds, the next person is tried after 7 minutes."]
  tags: [alerts, far-from-heading]

- id: snooze-limit
  question: For how long can I snooze a rule?
  references: [12 hours]
  doc: platform/alerts.md
  span: [1968, 2008]
  passages: [you can snooze a rule for up to 12 hours]
  tags: [alerts]

- id: low-battery
  question: At what charge is a low battery alert sent?
  references: [15%]
  doc: platform/alerts.md
  span: [2057, 2121]
  passages: [A low battery alert is sent when a sensor's charge falls to 15%.]
  tags: [alerts]

- id: frost-forecast
  question: When will I be told that tonight may be freezing?
  references: ["16:00"]
  doc: platform/alerts.md
  span: [2422, 2479]
  passages: [a frost forecast is sent at 16:00 on the afternoon before]
  tags: [alerts, paraphrased]

- id: sluice-valves
  question: How many valves can one Sluice drive?
  references: [6 valves]
  doc: platform/irrigation.md
  span: [225, 258]
  passages: [One Sluice drives up to 6 valves.]
  tags: [irrigation]

- id: sluice-solenoids
  question: Which solenoids does the Sluice work with?
  references: [24 V AC]
  doc: platform/irrigation.md
  span: [259, 290]
  passages: [It works with 24 V AC solenoids]
  tags: [irrigation]

- id: soak-time
  question: What is the default soak time?
  references: [45 minutes]
  doc: platform/irrigation.md
  span: [919, 969]
  passages: [This soak time is 45 minutes unless you change it.]
  tags: [irrigation]

- id: longest-watering
  question: What is the longest that a valve can stay open?
  references: [120 minutes, 2 hours]
  doc: platform/irrigation.md
  span: [1090, 1144]
  passages: [the controller closes it after 120 minutes at the most]
  tags: [irrigation, paraphrased]

- id: burst-pipe
  question: How is a burst pipe detected?
  references: [flow is 30% above normal]
  doc: platform/irrigation.md
  span: [1331, 1389]
  passages: ["When the flow is 30% above normal, it assumes a burst pipe"]
  tags: [irrigation]

- id: tomato-heat
  question: At what temperature does the tomato preset give a heat warning?
  references: [32 °C]
  doc: platform/crop-presets.md
  span: [913, 945]
  passages: [The heat warning is set at 32 °C]
  tags: [crops, far-from-heading]
  group: preset-temperatures

- id: cucumber-cold
  question: At what temperature does the cucumber preset give a cold warning?
  references: [16 °C]
  doc: platform/crop-presets.md
  span: [1627, 1652]
  passages: [the cold warning at 16 °C]
  tags: [crops, far-from-heading]
  group: preset-temperatures

- id: strawberry-ec
  question: Above what EC does the strawberry preset warn?
  references: [1.8 mS/cm]
  doc: platform/crop-presets.md
  span: [3133, 3188]
  passages: [The root zone rule warns when EC rises above 1.8 mS/cm.]
  tags: [crops, far-from-heading]

- id: botrytis-risk
  question: When is the risk of grey mould shown as high?
  references: [above 93% for 6 hours]
  doc: platform/crop-presets.md
  span: [3635, 3708]
  passages: [The risk is shown as high once humidity has stayed above 93% for 6 hours.]
  tags: [crops]

- id: invitation-life
  question: How long is an invitation link valid?
  references: [72 hours]
  doc: platform/users-and-roles.md
  span: [56, 97]
  passages: [An invitation link is valid for 72 hours.]
  tags: [account]

- id: api-key-role
  question: Which role can create API keys?
  references: [Owner]
  doc: platform/users-and-roles.md
  span: [359, 423]
  passages: ["Owner | Also manage billing, create API keys and delete the site"]
  tags: [account, table]

- id: guest-pass
  question: When does a consultant's temporary access end?
  references: [90 days]
  doc: platform/users-and-roles.md
  span: [949, 984]
  passages: [A guest pass runs out after 90 days]
  tags: [account, paraphrased]

- id: europe-hosting
  question: Where is data hosted in the Europe region?
  references: [Frankfurt]
  doc: platform/data-regions.md
  span: [247, 274]
  passages: [Data is hosted in Frankfurt]
  tags: [account]
  group: region-hosting

- id: pacific-backups
  question: Where are backups kept for Asia-Pacific?
  references: [Melbourne]
  doc: platform/data-regions.md
  span: [714, 766]
  passages: ["Data is hosted in Sydney, with backups in Melbourne."]
  tags: [account]
  group: region-hosting

- id: america-maintenance
  question: On which day is planned maintenance in North America?
  references: [Wednesdays]
  doc: platform/data-regions.md
  span: [574, 619]
  passages: [Planned maintenance takes place on Wednesdays]
  tags: [account]

- id: billing-records
  question: In which country are billing records kept?
  references: [Ireland]
  doc: platform/data-regions.md
  span: [157, 234]
  passages: ["Billing records are the exception, and are kept in Ireland for all customers."]
  tags: [account]

- id: password-length
  question: How many characters must a password have?
  references: [12 characters]
  doc: platform/security.md
  span: [27, 71]
  passages: [A password must have at least 12 characters.]
  tags: [account]

- id: lockout
  question: How long am I locked out after too many wrong passwords?
  references: [30 minutes]
  doc: platform/security.md
  span: [72, 133]
  passages: ["After 8 wrong attempts, the account is locked for 30 minutes."]
  tags: [account]

- id: firewall-port
  question: Which outbound port does a gateway use for readings?
  references: ["8883"]
  doc: platform/security.md
  span: [927, 971]
  passages: [It needs outbound TCP port 8883 for readings]
  tags: [account]

- id: audit-log
  question: How long are audit log entries kept?
  references: [400 days]
  doc: platform/security.md
  span: [1127, 1160]
  passages: [Its entries are kept for 400 days]
  tags: [account]

- id: export-rows
  question: How many rows can one export hold?
  references: ["500,000"]
  doc: platform/reports-and-export.md
  span: [190, 231]
  passages: ["One export can hold at most 500,000 rows."]
  tags: [reports]

- id: full-resolution
  question: For how long is my history stored in full detail?
  references: [13 months]
  doc: platform/reports-and-export.md
  span: [346, 414]
  passages: [Readings are kept exactly as they were sent for the first 13 months.]
  tags: [reports, paraphrased]

- id: degree-days
  question: Which base temperature is used for growing degree days?
  references: [10 °C]
  doc: platform/reports-and-export.md
  span: [887, 951]
  passages: [Growing degree days are counted from a base temperature of 10 °C]
  tags: [reports]

- id: api-header
  question: In which header do I send my API key?
  references: [X-Fernwhistle-Key]
  doc: platform/api-and-integrations.md
  span: [234, 284]
  passages: [Send an API key in the `X-Fernwhistle-Key` header.]
  tags: [api]

- id: estate-rate-limit
  question: What is the API rate limit on the Estate plan?
  references: ["600"]
  doc: platform/api-and-integrations.md
  span: [587, 599]
  passages: [Estate | 600]
  tags: [api, table]

- id: cursor-life
  question: How long does a cursor stay valid?
  references: [15 minutes]
  doc: platform/api-and-integrations.md
  span: [1205, 1241]
  passages: [A cursor stays valid for 15 minutes.]
  tags: [api]

- id: status-423
  question: What does status 423 mean?
  references: [locked after a suspected leak]
  doc: platform/api-and-integrations.md
  span: [1562, 1625]
  passages: [status 423 means that it has been locked after a suspected leak]
  tags: [api]

- id: webhook-timeout
  question: What is the timeout for a webhook?
  references: [8 seconds]
  doc: platform/api-and-integrations.md
  span: [2428, 2482]
  passages: [Your server has 8 seconds to answer with a 2xx status.]
  tags: [api, paraphrased]

- id: canada-delivery
  question: How long does standard delivery to Canada take?
  references: [5 to 8 business days]
  doc: support/shipping.md
  span: [309, 338]
  passages: [Canada | 5 to 8 business days]
  tags: [orders, table]

- id: express-price
  question: How much does express delivery cost?
  references: [$35]
  doc: support/shipping.md
  span: [532, 572]
  passages: [Express delivery costs a flat $35 on top]
  tags: [orders]

- id: same-day
  question: By when must I order for it to be sent out the same day?
  references: ["13:00"]
  doc: support/shipping.md
  span: [12, 98]
  passages: [Orders placed before 13:00 warehouse time on a business day are sent out the same day.]
  tags: [orders]

- id: return-window
  question: How long do I have to return hardware?
  references: [60 days]
  doc: support/warranty-and-returns.html
  span: [71, 137]
  passages: [You can return hardware for any reason within 60 days of delivery.]
  tags: [orders]

- id: restocking-fee
  question: What is the restocking fee for opened items?
  references: [10%]
  doc: support/warranty-and-returns.html
  span: [175, 224]
  passages: [For opened items we keep a restocking fee of 10%.]
  tags: [orders]

- id: gateway-warranty
  question: How long is the warranty on a Trellis gateway?
  references: [3 years]
  doc: support/warranty-and-returns.html
  span: [393, 437]
  passages: [Trellis gateways have a warranty of 3 years.]
  tags: [orders]
  group: warranty-length

- id: probe-warranty
  question: For how long is the soil probe guaranteed?
  references: [18 months]
  doc: support/warranty-and-returns.html
  span: [438, 482]
  passages: [Taproot probes have a warranty of 18 months.]
  tags: [orders, paraphrased]
  group: warranty-length

- id: grower-reply
  question: How quickly do Grower customers get a first reply from support?
  references: [1 business day]
  doc: support/getting-help.md
  span: [141, 241]
  passages: ["Grower customers can also write to support@example.com, and get a first reply within 1 business day."]
  tags: [support]

- id: availability
  question: What uptime is promised to Estate customers?
  references: [99.9%]
  doc: support/getting-help.md
  span: [866, 942]
  passages: ["For Estate customers, we commit to 99.9% availability in each calendar month"]
  tags: [support, paraphrased]

- id: purple-light
  question: What does a blinking purple light on the gateway mean?
  references: [Installing firmware]
  doc: support/troubleshooting.md
  span: [269, 321]
  passages: [Blinking purple | Installing firmware; do not unplug]
  tags: [support, table]

- id: error-e17
  question: What does error E17 mean?
  references: [different radio bands]
  doc: support/troubleshooting.md
  span: [503, 571]
  passages: [E17 means that the sensor and the gateway use different radio bands.]
  tags: [support]

- id: humidity-stuck
  question: What should I do when humidity is stuck at 100%?
  references: ["warm, dry room"]
  doc: support/troubleshooting.md
  span: [1857, 1906]
  passages: ["Leave the sensor in a warm, dry room for 24 hours"]
  tags: [support]

- id: postpone-update
  question: For how long can a firmware update be postponed?
  references: [21 days]
  doc: support/firmware-notes.txt
  span: [194, 245]
  passages: [A Manager can postpone an update for up to 21 days.]
  tags: [support]

- id: wpa3-version
  question: Which gateway firmware added support for WPA3?
  references: ["5.3.0"]
  doc: support/firmware-notes.txt
  span: [755, 840]
  passages: ["Gateway 5.3.0, 26 August 2025\n-----------------------------\n* Added support for WPA3."]
  tags: [support]

- id: founded
  question: In which year was the company founded?
  expectRefusal: true
  tags: [unanswerable]

- id: voice-assistant
  question: Can I ask a smart speaker for the greenhouse temperature?
  expectRefusal: true
  tags: [unanswerable]

- id: hail-insurance
  question: Which insurers accept Fernwhistle reports for hail damage?
  expectRefusal: true
  tags: [unanswerable]

- id: wind-sensor
  question: How much does the wind speed sensor cost?
  expectRefusal: true
  tags: [unanswerable]
