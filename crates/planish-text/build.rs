//! Hands this source to the `planish` command, which builds plugins from it.

fn main() -> std::io::Result<()> {
    planish_source::export()
}
