import FoundationEssentials
import Glibc

/// Keeps what clients have retained on the private broker across its restarts, since gateways do not publish it again.
///
/// Mosquitto saves all that it holds, and serves nobody meanwhile, so it saves into memory. The hub copies to the disk
/// the part that may outlive the broker, and only if that has changed.
final class RetainedMessages {
    private static let name = "mosquitto.db"
    /// The copies are spaced so that they add up to no more than this in a day, to spare SD cards.
    private static let bytesPerDay = 32_000_000
    private static let shortestInterval = Duration.seconds(30)
    private static let savingTime = Duration.seconds(2)

    /// The folder in which Mosquitto saves. It is in memory.
    let folder: DataFolder

    private let copyPath: String
    private let hub: Hub
    private let loop: EventLoop
    private let timer: HubTimer
    private var copiedFingerprint: UInt64?

    private var savedPath: String { "\(folder.path)/\(Self.name)" }

    init(data: DataFolder, hub: Hub, loop: EventLoop) throws(Failure) {
        folder = try DataFolder.inMemory(at: DataFolder.standIn(for: data.path) + "-broker")
        copyPath = "\(data.path)/\(Self.name)"
        self.hub = hub
        self.loop = loop
        timer = loop.timer()
    }

    /// Gives a broker that is about to start the copy from the disk.
    func restore() {
        let copy = read(copyPath)
        copiedFingerprint = copy?.fingerprint
        unlink(savedPath)
        try? copy?.bytes.write(to: URL(filePath: savedPath))
    }

    /// Deletes the saved messages. It is called when the broker cannot read them.
    func discard() {
        unlink(savedPath)
        guard unlink(copyPath) == 0 else { return }
        hub.log.write("The broker cannot read its retained messages, so they are dropped. Restart your gateways.")
    }

    /// Asks the broker to save at intervals from now on, and copies what it saves to the disk.
    func keep(askingToSave ask: @escaping () -> Void, after wait: Duration = .zero) {
        timer.start(after: max(wait, Self.savingTime)) { [self] in
            ask()
            timer.start(after: Self.savingTime) { [self] in
                guard let bytes = changedBytes() else { return keep(askingToSave: ask, after: Self.shortestInterval) }
                loop.worker.run { [copyPath] () throws(Failure) in
                    try Self.write(bytes, to: copyPath)
                } then: { [self] result in
                    note(result)
                    let interval = Duration.seconds(86400 * bytes.count / Self.bytesPerDay)
                    keep(askingToSave: ask, after: max(interval, Self.shortestInterval))
                }
            }
        }
    }

    /// Copies what the broker saved as it stopped, and leaves nothing in memory.
    func close() {
        if let bytes = changedBytes() { note(Result { () throws(Failure) in try Self.write(bytes, to: copyPath) }) }
        unlink(savedPath)
        rmdir(folder.path)
    }

    private func changedBytes() -> Data? {
        guard let saved = read(savedPath), exchange(&copiedFingerprint, with: saved.fingerprint) != saved.fingerprint
        else { return nil }
        return saved.bytes
    }

    private func note(_ result: Result<Void, Failure>) {
        guard case .failure(let failure) = result else { return }
        copiedFingerprint = nil
        hub.log.complain("\(failure)")
    }

    private func read(_ path: String) -> BrokerSnapshot? {
        guard let file = try? Data(contentsOf: URL(filePath: path), options: .alwaysMapped) else { return nil }
        do { return try BrokerSnapshot(file, keeping: hub.claims.mayOutliveBroker) } catch {
            hub.log.complain("The retained messages in \(path) are lost, since \(error). Restart your gateways.")
            return nil
        }
    }

    private static func write(_ bytes: Data, to path: String) throws(Failure) {
        do { try bytes.write(to: URL(filePath: path), options: .atomic) } catch {
            throw Failure("Cannot write \(path), so a restart would lose the broker's retained messages.")
        }
    }
}
