//! Any bytes, in every payload format.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(decode);
