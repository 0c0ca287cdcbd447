without_model: >-
  Rules compared the name, the product code, the price and past listings, and matched the photos byte for byte with
  those of removed listings. Nothing looked at a photo: that needs a model that can see.
samples:
  dealer: The brand's own dealer, at a small discount.
  disguised: A zero stands in for a letter, and the price is very low.
  earbud-case: An accessory, which only says what it fits.
  old-photo: The fields look right and the photo does not, so the risk reviewer decides.
  stolen-photo: The same conflict, but here a counterfeiter had taken the dealer's photo.
  new-seller: The same conflict, from a seller with no record. The reviewer passes it to a person.
  wrong-label: The fields look right and the photo is new, but its label is misspelt.
