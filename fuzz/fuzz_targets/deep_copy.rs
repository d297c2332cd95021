//! Both copy paths, and edits to the source afterwards.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(deep_copy);
