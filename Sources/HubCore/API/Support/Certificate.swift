import FoundationEssentials
import Sealing

/// The paths of a server's certificate and its key, both in PEM.
public struct Certificate: Sendable {
    private static let checkInterval = Duration.seconds(5)

    public let file: String
    public let key: String

    private var contents: [[UInt8]] { [file, key].map { Array(FileManager.default.contents(atPath: $0) ?? Data()) } }

    var isUsable: Bool { isKey(contents[1], ofCertificate: contents[0]) }

    /// Calls `renew` each time that the files hold a new pair. `server` names their user in a sentence.
    public func watch(for server: String, hub: Context, renew: @escaping () throws(Failure) -> Void) {
        let health = DeviceHealth("The new certificate of \(server)", hub: hub)
        let timer = hub.timer()
        var inUse = contents
        var lastSeen = inUse
        func check() {
            timer.start(after: Self.checkInterval, check)
            let current = contents
            // The two files change one after the other, so wait until two checks in a row find the same contents.
            guard exchange(&lastSeen, with: current) == current else { return }
            guard current != inUse else { return health.recovered() }
            do throws(Failure) {
                guard isUsable else {
                    throw Failure("\(file) and \(key) are not a pair, or are damaged")
                }
                try renew()
                inUse = current
                hub.log("The certificate of \(server) is renewed.")
            } catch {
                health.failed(error) {}
            }
        }
        timer.start(after: Self.checkInterval, check)
    }
}
