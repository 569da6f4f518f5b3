import Glibc

let fileTooLarge = Failure("it is over \(Limit.configFileBytes >> 20) MiB")

/// Reads a file of the configuration, up to the size that one may have.
func readFile(_ path: String) throws(Failure) -> [UInt8] {
    guard let file = fopen(path, "re") else { throw Failure(OS.lastError) }
    defer { fclose(file) }
    let room = Limit.configFileBytes + 1
    let content = [UInt8](unsafeUninitializedCapacity: room) { $1 = Int(fread($0.baseAddress, 1, room, file)) }
    guard ferror(file) == 0 else { throw Failure(OS.lastError) }
    guard content.count < room else { throw fileTooLarge }
    return content
}

/// Whether this process lacks the right to read a file or a folder.
func isForbidden(_ path: String) -> Bool { access(path, R_OK) != 0 && errno == EACCES }

/// Blocks until the other end closes the descriptor or its timeout passes, and returns all that came.
func readToEnd(_ descriptor: Int32) -> [UInt8] {
    var bytes: [UInt8] = []
    while let part = OS.readSome(from: descriptor), !part.isEmpty { bytes += part }
    return bytes
}

/// Returns whether the whole text was written. A short write sets no error, so only the next write tells why the text
/// did not fit.
@discardableResult
func writeWhole(_ text: String, to descriptor: Int32) -> Bool {
    var rest = Array(text.utf8)[...]
    while !rest.isEmpty {
        let written = rest.withUnsafeBytes { write(descriptor, $0.baseAddress, $0.count) }
        guard written > 0 else { return false }
        rest = rest.dropFirst(written)
    }
    return true
}

/// Puts a file's content, or a folder's list of names, on the disk.
func syncToDisk(_ path: String) {
    let descriptor = open(path, O_RDONLY | O_CLOEXEC)
    fsync(descriptor)
    close(descriptor)
}
