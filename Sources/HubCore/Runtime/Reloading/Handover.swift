import FoundationEssentials
import Glibc

/// What a hub passes on to the one that takes its place in the process.
struct Handover: Codable {
    private static let variable = "HUBD_HANDOVER"

    let started: Duration
    let broker: PrivateBroker.Process?
    private var name = (try? String(contentsOfFile: "/proc/self/comm", encoding: .utf8).trimmed) ?? "hubd"

    init(started: Duration, broker: PrivateBroker.Process?) {
        self.started = started
        self.broker = broker
    }

    static func take() -> Handover? {
        guard let text = OS.variable(variable), let handover: Handover = try? JSON.decode(text.utf8) else {
            return nil
        }
        unsetenv(variable)
        // Inherited descriptors are closed here, since libmosquitto and libcurl open theirs without close-on-exec.
        let open = ((try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd")) ?? []).compactMap {
            Int32($0)
        }
        for descriptor in open where descriptor > STDERR_FILENO && descriptor != handover.broker?.output {
            close(descriptor)
        }
        try? handover.name.write(toFile: "/proc/self/comm", atomically: false, encoding: .utf8)
        if let output = handover.broker?.output { _ = fcntl(output, F_SETFD, FD_CLOEXEC) }
        return handover
    }

    /// Runs the very program that checked the file, even if an upgrade has replaced it on disk.
    func replaceProcess() throws {
        if let output = broker?.output { _ = fcntl(output, F_SETFD, 0) }
        setenv(Self.variable, JSON.encode(self), 1)
        LocalTime.use(zone: nil)
        execv("/proc/self/exe", CommandLine.arguments.map { strdup($0) } + [nil])
        throw Failure("Cannot start anew for the reload: \(OS.lastError).")
    }
}
