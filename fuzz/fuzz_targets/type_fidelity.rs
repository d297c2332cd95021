//! Every kind at every depth, through every carrier and payload format.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(type_fidelity);
