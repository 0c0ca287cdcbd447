-- Every brand, seller and listing here is made up. Prices are in one currency.
CREATE TABLE brands (name TEXT PRIMARY KEY, other_name TEXT, marks TEXT NOT NULL);
CREATE TABLE products (brand TEXT REFERENCES brands, code TEXT, name TEXT NOT NULL, list_price REAL NOT NULL, PRIMARY KEY (brand, code));
CREATE TABLE dealers (seller_id TEXT, brand TEXT REFERENCES brands, PRIMARY KEY (seller_id, brand));
CREATE TABLE listings (
    listing_id TEXT PRIMARY KEY, seller_id TEXT NOT NULL, text TEXT NOT NULL, price REAL NOT NULL,
    fate TEXT CHECK (fate IN ('kept', 'removed as counterfeit'))
);
-- A fingerprint is the SHA-256 of a photo's bytes, or of its URL.
CREATE TABLE photos (fingerprint TEXT, listing_id TEXT REFERENCES listings, PRIMARY KEY (fingerprint, listing_id));

INSERT INTO brands VALUES
    ('Norvale', '诺维尔', 'A cream patch with three black peaks in a row, above the word NORVALE in capitals.'),
    ('Kestrix', '凯斯翠', 'The word kestrix in small letters, with a red dot on the i. The case has one light, on its front.'),
    ('Alder Moor', NULL, 'ALDER MOOR under a leaf at twelve o''clock. The date window is always at six.');

INSERT INTO products VALUES
    ('Norvale', 'NV-T28', 'Trail 28', 180), ('Norvale', 'NV-S45', 'Summit 45', 260),
    ('Kestrix', 'KX-B2', 'Buds 2', 150), ('Kestrix', 'KX-OV1', 'Over One', 320),
    ('Alder Moor', 'AM-38F', 'Field 38', 1400);

INSERT INTO dealers VALUES ('s-ridgeline', 'Norvale'), ('s-soundhouse', 'Kestrix');

INSERT INTO listings VALUES
    ('L-101', 's-ridgeline', 'Norvale Trail 28 backpack, blue. With the maker''s warranty.', 175, 'kept'),
    ('L-102', 's-ridgeline', 'Norvale Summit 45 backpack, grey. With the maker''s warranty.', 255, 'kept'),
    ('L-103', 's-soundhouse', 'Kestrix Buds 2 wireless earbuds. Sealed, with receipt.', 145, 'kept'),
    ('L-104', 's-attic', 'Alder Moor Field 38 watch. Worn for ten years, scratched glass.', 420, 'kept'),
    ('L-201', 's-quickdeal', 'Norvale Trail 28 hiking bag, factory surplus, no tags.', 39, 'removed as counterfeit'),
    ('L-202', 's-quickdeal', 'Kestrix Buds 2 earbuds. Overseas version, no serial number.', 60, 'removed as counterfeit'),
    ('L-203', 's-gone', 'Norvale Trail 28 backpack, blue. With the maker''s warranty.', 55, 'removed as counterfeit'),
    ('L-204', 's-gone', 'Luxury field watch with leaf logo, you know the brand. Message us for real photos.', 90, 'removed as counterfeit'),
    ('L-205', 's-haitao', '诺维尔 Summit 45 登山包 原厂尾货 无吊牌', 120, 'removed as counterfeit');

INSERT INTO photos VALUES
    ('e84001fbd99e03d31050603961d7127576301dfde42c39b158cddb7ed98eaa4d', 'L-201'),
    ('d066343f8ef735822b362d4c5da3efc3c273d7fe2c8bce185256925b632bd46f', 'L-203');
