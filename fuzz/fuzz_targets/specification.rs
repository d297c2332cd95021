//! Records and snapshots against a second writer, and flawed ones against their errors.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(specification);
