//! Edits to a graph, against a plain model.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(edit);
