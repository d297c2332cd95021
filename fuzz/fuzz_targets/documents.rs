//! Plain JSON and CBOR, read and written.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(documents);
