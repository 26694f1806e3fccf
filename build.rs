fn main() {
    // For MinGW, napi-build insists on a `libnode.dll` to link with. The addon needs none, as on Windows it looks
    // Node's functions up when it is loaded.
    if !std::env::var("TARGET").is_ok_and(|target| target.ends_with("windows-gnu")) {
        napi_build::setup();
    }
}
