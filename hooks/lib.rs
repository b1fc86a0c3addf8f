pub mod host;
pub mod ledger;
pub mod mux;
pub mod rules;
pub mod settings;
pub mod text;
pub mod transcript;
pub mod wire;
