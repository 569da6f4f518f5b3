import Glibc

/// The control socket: one request as a line of JSON, then one answer, then the end.
enum ControlSocket {
    static let name = "control.sock"

    /// Calls `bind` or `connect` with the socket's address.
    static func withAddress(in folder: Int32, _ call: (UnsafePointer<sockaddr>, socklen_t) -> Int32) -> Bool {
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        withUnsafeMutableBytes(of: &address.sun_path) {
            $0.copyBytes(from: DataFolder.socketPath(name, in: folder).utf8)
        }
        return withUnsafePointer(to: address) { pointer in
            pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                call($0, socklen_t(MemoryLayout<sockaddr_un>.size))
            }
        } == 0
    }
}
