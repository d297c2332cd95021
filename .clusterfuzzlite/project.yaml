language: rust
