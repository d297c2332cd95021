//! Types that we did not write, each in JSON and in a format that goes by position.

use truecopy_harness::formats::{Json, Postcard};
use truecopy_harness::*;
use truecopy_real_types::*;

fn audit<T: Real, F: SerdeFormat>() {
    let _ = check(audit_type::<T, F>(), recurs::<T, F>);
}

macro_rules! both { ($($name:ident $type:ty,)*) => {$(mod $name { use super::*;
    #[test] fn json() { audit::<$type, Json>(); }
    #[test] fn postcard() { audit::<$type, Postcard>(); }
})*}}
both! {
    lsp lsp_types::InitializeResult,
    cargo cargo_metadata::Metadata,
    geo geojson::GeoJson,
    pod k8s_openapi::api::core::v1::Pod,
    api openapiv3::OpenAPI,
}
#[test] fn up1() { let _ = check(audit_upgrade::<lsp_types_old::InitializeParams, lsp_types::InitializeParams, Json>(), |_| true); }
#[test] fn up2() { let _ = check(audit_upgrade::<lsp_types::InitializeParams, lsp_types_old::InitializeParams, Json>(), |_| true); }

#[test] fn r_lsp() { println!("{:?}", unreached::<lsp_types::InitializeResult>("lsp-types@0.97.0", &["src"])); }
#[test] fn r_lspp() { println!("{:?}", unreached::<lsp_types::InitializeParams>("lsp-types@0.97.0", &["src"])); }
#[test] fn r_cargo() { println!("{:?}", unreached::<cargo_metadata::Metadata>("cargo_metadata@0.23.1", &["src"])); }
#[test] fn r_geo() { println!("{:?}", unreached::<geojson::GeoJson>("geojson@1.0.0", &["src"])); }
#[test] fn r_api() { println!("{:?}", unreached::<openapiv3::OpenAPI>("openapiv3@2.2.0", &["src"])); }
#[test] fn r_pod() { println!("{:?}", unreached::<k8s_openapi::api::core::v1::Pod>("k8s-openapi@0.26.1", &["src/v1_34/api/core/v1", "src/v1_34/apimachinery"])); }
