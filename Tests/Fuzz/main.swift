import Glibc

// Usage: hubd-fuzz TARGET [libFuzzer's options and folders]. `make fuzz` builds and runs it.

@_silgen_name("LLVMFuzzerRunDriver")
func runDriver(
    _ count: UnsafeMutablePointer<Int32>,
    _ arguments: UnsafeMutablePointer<UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>>,
    _ test: @convention(c) (UnsafePointer<UInt8>, Int) -> Int32
) -> Int32

var (count, arguments) = (CommandLine.argc - 1, CommandLine.unsafeArgv + 1)
exit(runDriver(&count, &arguments, testOneInput))
