//! Any bytes in every carrier, and skew of version and format.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(envelope);
