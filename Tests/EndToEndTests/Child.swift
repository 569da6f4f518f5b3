import Foundation
import HubCore
import Synchronization

/// A program that a test started. Its output is collected, and it is killed when the test lets go of it.
final class Child: Sendable {
    private final class Output: Sendable {
        let state = Mutex((bytes: Data(), isComplete: false))
    }

    let id: pid_t
    private let collected = Output()
    private let exitStatus = Mutex<Int32?>(nil)

    var output: String { collected.state.withLock { String(decoding: $0.bytes, as: UTF8.self) } }
    var lines: [String] { output.split(separator: "\n").map(String.init) }

    // Foundation's Process would pass on this thread's blocked signals, and waits for grandchildren too.
    init(_ arguments: [String], input: String = "/dev/null") throws {
        var ends: [Int32] = [-1, -1]
        socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0, &ends)
        defer { close(ends[1]) }
        let reader = FileHandle(fileDescriptor: ends[0], closeOnDealloc: true)
        var (actions, attributes, none, id) = (posix_spawn_file_actions_t(), posix_spawnattr_t(), sigset_t(), pid_t())
        posix_spawn_file_actions_init(&actions)
        defer { posix_spawn_file_actions_destroy(&actions) }
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input, O_RDONLY, 0)
        for stream in [STDOUT_FILENO, STDERR_FILENO] {
            posix_spawn_file_actions_adddup2(&actions, ends[1], stream)
        }
        posix_spawnattr_init(&attributes)
        posix_spawnattr_setsigmask(&attributes, &none)
        posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK))
        let strings = arguments.map { strdup($0) } + [nil]
        defer { for string in strings { free(string) } }
        guard posix_spawnp(&id, arguments[0], &actions, &attributes, strings, environ) == 0 else {
            throw Failure("cannot start \(arguments[0])")
        }
        self.id = id
        Thread.detachNewThread { [collected] in
            while case let data = reader.availableData, !data.isEmpty { collected.state.withLock { $0.bytes += data } }
            collected.state.withLock { $0.isComplete = true }
        }
    }

    deinit {
        guard status == nil else { return }
        kill(id, SIGKILL)
        waitpid(id, nil, 0)
    }

    /// Nil while it runs. Minus the signal's number if one ended it.
    private var status: Int32? {
        exitStatus.withLock { known in
            var raw: Int32 = 0
            if known == nil, waitpid(id, &raw, WNOHANG) == id { known = raw & 0x7F == 0 ? raw >> 8 : -(raw & 0x7F) }
            return known
        }
    }

    func signal(_ number: Int32) { kill(id, number) }

    @discardableResult
    func exit(on number: Int32? = nil) async throws -> Int32 {
        number.map(signal)
        try await eventually("an exit, after:\n\(output)") { status != nil && collected.state.withLock(\.isComplete) }
        return status ?? -1
    }

    /// Waits until that many lines hold the text.
    func says(_ text: String, times: Int = 1) async throws {
        try await eventually("\"\(text)\" \(times) times in:\n\(output)") { lines.count { $0.contains(text) } >= times }
    }
}

/// Waits for something that another process does. The limit only turns a hang into a failure.
func eventually(_ what: @autoclosure () -> String, _ isSo: () async throws -> Bool) async throws {
    let limit = ContinuousClock.now + .seconds(90)
    while try await !isSo() {
        guard ContinuousClock.now < limit else { throw Failure("waited in vain for \(what())") }
        try await Task.sleep(for: .milliseconds(20))
    }
}
