without_model: >-
  Fixed rules read the orders and scans, and keyword search found the past cases. Planning, and reading claims and chat
  logs in any wording, need a model.
samples:
  lost-parcel: The scans stop, so the parcel is lost.
  wrong-size: The packing record shows another size.
  changed-mind: A rule decides.
  shipped-late: The delay came before the pickup.
  lighter-box: The parcel lost weight on the way.
  dead-earbuds: It is under warranty.
  cracked-teapot: Two agents conflict, and asking them again settles it.
  reported-late: The conflict stands, so the reviewer settles it.
  with-a-neighbour: The scans cannot tell, so the reviewer fetches the chat log.
  missing-laptop: Too much is at stake, so a person decides.
  refund-towels: The order is read from the shop, and its refund waits for approval.
  stuck-kettle: The scans stop in transit.
  billed-twice: The charge is double the price.
  unwanted-tent: The buyer no longer needs it.
