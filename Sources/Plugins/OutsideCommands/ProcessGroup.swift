import Glibc
import HubCore
import Synchronization

/// A program and all that it has started. None of it outlives its time limit or the hub.
struct ProcessGroup: Sendable {
    private static let running = Mutex<Set<pid_t>>([])

    private let id: pid_t
    private let deadline: ContinuousClock.Instant

    init(ledBy id: pid_t, limit: Duration) {
        (self.id, deadline) = (id, .now + limit)
        Self.running.withLock { _ = $0.insert(id) }
    }

    var isOverdue: Bool { .now > deadline }
    private var hasMembers: Bool { kill(-id, 0) == 0 }

    static func endAll() {
        for id in running.withLock({ exchange(&$0, with: []) }) { end(id) }
    }

    func end() { if Self.running.withLock({ $0.remove(id) }) != nil { Self.end(id) } }

    /// Watches the group once its leader has ended. An empty group is forgotten at once, since its number may be given
    /// out again.
    func watchWhatIsLeft() {
        @Sendable func watch() {
            while hasMembers, !isOverdue { usleep(50_000) }
            if hasMembers { end() } else { Self.running.withLock { _ = $0.remove(id) } }
        }
        guard hasMembers else { return watch() }
        if !OS.runOnThread(watch) { end() }
    }

    private static func end(_ id: pid_t) {
        kill(-id, SIGKILL)
        waitpid(id, nil, 0)
    }
}
