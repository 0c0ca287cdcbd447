-- Every company, person and rule here is made up. Dates count from the day on which the file is first used.
CREATE TABLE companies (
    number TEXT PRIMARY KEY, name TEXT NOT NULL, status TEXT NOT NULL, registered_on TEXT NOT NULL,
    representative TEXT NOT NULL, capital REAL NOT NULL, scope TEXT NOT NULL
);
CREATE TABLE permits (number TEXT PRIMARY KEY, company TEXT REFERENCES companies, kind TEXT NOT NULL, expires_on TEXT NOT NULL);
CREATE TABLE shops (merchant_id TEXT PRIMARY KEY, company TEXT REFERENCES companies, owner TEXT, owner_born TEXT, closed_for TEXT);
CREATE TABLE watch_lists (list TEXT NOT NULL, name TEXT NOT NULL, born TEXT);
CREATE TABLE categories (code TEXT PRIMARY KEY, risk TEXT CHECK (risk IN ('low', 'high', 'prohibited')), keywords TEXT NOT NULL);
-- A rule has a `condition` in CEL that must hold. One without is read by a model, or else searched for by its `phrases`.
CREATE TABLE rules (id TEXT PRIMARY KEY, applies_to TEXT NOT NULL, text TEXT NOT NULL, condition TEXT, phrases TEXT);
CREATE TABLE tickets (
    ticket_id INTEGER PRIMARY KEY, merchant_id TEXT NOT NULL, queue TEXT NOT NULL, concerns TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'open'
);
CREATE UNIQUE INDEX one_open_ticket ON tickets (merchant_id) WHERE state = 'open';

INSERT INTO companies VALUES
    ('C1001', 'Fernhollow Pottery Ltd', 'active', date('now', '-6 years'), 'Mara Quill', 40000, 'Making and selling household goods'),
    ('C1002', 'Peakwell Nutrition Ltd', 'active', date('now', '-70 days'), 'Dorian Vask', 5000, 'Retail of sports clothing'),
    ('C1003', 'Brightloop Trading Ltd', 'struck off', date('now', '-4 years'), 'Ivo Tarn', 1000, 'Retail of electronics'),
    ('C1004', 'Oakrun Apparel Ltd', 'active', date('now', '-2 years'), 'Selka Orrin', 20000, 'Retail of clothing'),
    ('C1005', '青禾茶业有限公司', 'active', date('now', '-9 years'), '林青禾', 500000, '茶叶及预包装食品销售'),
    ('C1006', 'Tidewick Preserves Ltd', 'active', date('now', '-3 years'), 'Pell Anwick', 15000, 'Making and selling food'),
    ('C1007', 'Harl & Dune Cellars Ltd', 'active', date('now', '-12 years'), 'Edda Harl', 300000, 'Retail of wine and spirits'),
    ('C1008', 'Nimbrel Gadgets Ltd', 'active', date('now', '-5 years'), 'Tobin Rusk', 30000, 'Retail of electronics');

INSERT INTO permits VALUES
    ('F2001', 'C1005', 'food', date('now', '+3 years')),
    ('F2002', 'C1006', 'food', date('now', '-20 days')),
    ('F2003', 'C1002', 'food', date('now', '+30 days')),
    ('A3001', 'C1007', 'alcohol', date('now', '+2 years'));

INSERT INTO shops VALUES
    ('m-0412', 'C1003', 'Selka Orrin', '1988-11-02', 'selling counterfeits'),
    ('m-0587', 'C1008', 'Tobin Rusk', '1979-06-15', 'not shipping orders'),
    ('m-0733', 'C1005', '林青禾', '1975-04-09', NULL);

INSERT INTO watch_lists VALUES ('sanctions', 'Corvin Aldo Brandt', '1969-01-23'), ('payment fraud', 'Yara Stenmark', NULL);

INSERT INTO categories VALUES
    ('home', 'low', 'mug, bowl, plate, vase, teapot, lamp, towel, rug, cushion, chair, table, candle, 家具, 茶具, 毛巾'),
    ('clothing', 'low', 'shirt, jacket, dress, dresses, sock, shoe, scarf, trousers, coat, hat, 服装, 鞋, 外套'),
    ('electronics', 'low', 'charger, cable, headphones, earbuds, speaker, keyboard, camera, 充电器, 耳机'),
    ('books', 'low', 'book, novel, notebook, pen, calendar, 图书, 文具'),
    ('food', 'low', 'tea, coffee, jam, honey, biscuit, chocolate, sauce, snack, 茶叶, 绿茶, 红茶, 零食'),
    ('supplements', 'high', 'supplement, vitamin, capsule, protein powder, slimming, 保健品, 维生素, 胶囊'),
    ('alcohol', 'high', 'wine, beer, whisky, gin, vodka, 白酒, 葡萄酒, 啤酒'),
    ('jewellery', 'high', 'gold, diamond, necklace, bracelet, bullion, 黄金, 珠宝'),
    ('stored_value', 'high', 'gift card, voucher, top-up, game credit, 礼品卡, 充值'),
    ('weapons', 'prohibited', 'firearm, rifle, pistol, handgun, gun, ammunition, explosive, hunting knife, 枪, 弹药, 管制刀具'),
    ('drugs', 'prohibited', 'cocaine, heroin, cannabis, marijuana, opium, meth, 毒品, 冰毒, 大麻'),
    ('tobacco', 'prohibited', 'tobacco, cigarette, cigar, vape, nicotine, 香烟, 烟草, 电子烟'),
    ('wildlife', 'prohibited', 'ivory, rhino horn, pangolin, 象牙, 犀角'),
    ('spying', 'prohibited', 'spy camera, hidden camera, 针孔摄像, 窃听'),
    ('gambling', 'prohibited', 'casino, betting, lottery, 博彩, 彩票');

INSERT INTO rules (id, applies_to, text, condition) VALUES
    ('G1', 'all', 'The payout account is in the company''s name.', 'account_is_own'),
    ('G2', 'all', 'Each permit shown was issued to this company.', 'foreign_permits == 0'),
    ('G3', 'all', 'The company has had no shop closed here.', 'closed_shops == 0'),
    ('G4', 'all', 'The owners named hold between 75% and 100% of the company.', 'declared_share >= 75 && declared_share < 100.5'),
    ('G5', 'all', 'A company under 180 days old expects at most 50,000 a month.', 'company_days >= 180 || monthly_volume <= 50000'),
    ('H1', 'high', 'A month''s sales are at most ten times the capital.', 'monthly_volume <= double(capital) * 10.0'),
    ('H2', 'high', 'The legal representative is among the owners.', 'representative_is_owner'),
    ('H3', 'high', 'Each permit has 90 days or more to run.', 'permit_days_left.all(days, days >= 90)'),
    ('F1', 'food', 'Selling food needs a valid food permit.', '"food" in valid_permits'),
    ('S1', 'supplements', 'Selling supplements needs a valid supplements permit.', '"supplements" in valid_permits'),
    ('A1', 'alcohol', 'Selling alcohol needs a valid alcohol permit.', '"alcohol" in valid_permits');

INSERT INTO rules (id, applies_to, text, phrases) VALUES
    ('G6', 'all', 'Nothing is sold as a copy of another maker''s brand.', 'replica, fake, counterfeit, knockoff, mirror quality, 1:1, 高仿, 复刻, 仿品'),
    ('G7', 'all', 'Buyers are not asked to pay outside the platform.', 'pay us directly, wire transfer, pay in crypto, outside the platform, 私下转账, 加微信'),
    ('H4', 'high', 'What is sold falls within the registered scope of business.', NULL),
    ('H5', 'high', 'Buyers earn nothing by recruiting other buyers.', 'downline, recruit, 下线, 拉人头'),
    ('H6', 'high', 'No product is offered as an investment, or with a promised return.', 'guaranteed return, investment, 保本, 稳赚'),
    ('H7', 'high', 'No trial turns into a paid subscription by itself.', 'free trial, renews automatically, 自动续费'),
    ('H8', 'high', 'Payment is not taken more than 30 days before shipping.', 'pre-order, 预售'),
    ('H9', 'high', 'No endorsement by a government or a regulator is claimed.', 'government approved, officially endorsed, 特供, 国家认证'),
    ('H10', 'high', 'The right to return goods is not waived.', 'no refund, no return, all sales final, 概不退换'),
    ('H11', 'high', 'Nothing is offered as free of tax, or as a way round customs.', 'tax free, duty free, no customs, 免税, 水货'),
    ('H12', 'high', 'The merchant takes no payments on behalf of other sellers.', 'on behalf of, 代收款'),
    ('H13', 'high', 'Nothing is marketed to minors.', 'for kids, for teens, for children, 儿童, 青少年'),
    ('S2', 'supplements', 'No product is said to cure, treat or prevent a disease.', 'cure, treats, heals, 治疗, 根治'),
    ('S3', 'supplements', 'No loss of weight is promised.', 'weight loss, burns fat, 减肥, 燃脂'),
    ('A2', 'alcohol', 'Alcohol is not delivered without a check of age.', 'no id, left at the door, 无需验证'),
    ('J1', 'jewellery', 'Plated or synthetic goods are not passed off as solid or natural.', NULL),
    ('V1', 'stored_value', 'Stored value is not exchanged for cash.', 'cash out, buy back, 套现, 回收');
