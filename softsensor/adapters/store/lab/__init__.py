"""The lab record at work: claims go in, and the assays that they add up to are kept beside them."""
