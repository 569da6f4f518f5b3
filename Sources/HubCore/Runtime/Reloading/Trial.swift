import FoundationEssentials
import Glibc

/// Work that makes a whole hub. It runs in a process of its own, where it holds up no door and leaves no memory behind.
package struct Trial {
    enum Order: Codable {
        case reload(ReloadTrial)
        case rehearsal(RehearsalOrder)
    }

    private static let variable = "HUBD_TRIAL"

    private let child: pid_t
    /// The socket that is the child's input and output.
    private let socket: Int32

    /// If this process was started for a trial, carries that out and returns true.
    package static func answerIfAsked(plugins: [any Plugin.Type]) throws -> Bool {
        guard getenv(variable) != nil else { return false }
        switch try JSON.decode(readToEnd(STDIN_FILENO)) as Order {
        case .reload(let trial): Console.say(JSON.encode(trial.judge(plugins: plugins)))
        case .rehearsal(let order): Console.say(order.play(plugins: plugins).json.text)
        }
        return true
    }

    /// Starts the very program that the hub is running, even if an upgrade has replaced it on disk. It blocks.
    init(_ order: Order, command: String) throws(Failure) {
        var ends: [Int32] = [-1, -1]
        guard socketpair(AF_UNIX, streamSocket, 0, &ends) == 0 else { throw Failure("\(OS.lastError).") }
        var actions = posix_spawn_file_actions_t()
        posix_spawn_file_actions_init(&actions)
        for stream in [STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO] {
            posix_spawn_file_actions_adddup2(&actions, ends[1], stream)
        }
        let variables = ProcessInfo.processInfo.environment.merging([Self.variable: "1"]) { $1 }
        let words = (["hubd", command] as [String]).map { strdup($0) }
        let environment = variables.map { strdup("\($0)=\($1)") }
        var child: pid_t = 0
        let error = posix_spawn(&child, "/proc/self/exe", &actions, nil, words + [nil], environment + [nil])
        for text in words + environment { free(text) }
        posix_spawn_file_actions_destroy(&actions)
        close(ends[1])
        guard error == 0 else {
            close(ends[0])
            throw Failure("The configuration cannot be tried: \(String(cString: strerror(error))).")
        }
        self.child = child
        socket = ends[0]
        var rest = Array(JSON.encode(order).utf8)[...]
        while !rest.isEmpty {
            let count = rest.withUnsafeBytes { send(ends[0], $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL)) }
            guard count > 0 || errno == EINTR else { break }
            rest = rest.dropFirst(max(count, 0))
        }
        shutdown(socket, Int32(SHUT_WR))
    }

    /// Blocks until the trial ends, and returns all that it has said.
    func outcome() -> [UInt8] {
        let said = readToEnd(socket)
        close(socket)
        waitpid(child, nil, 0)
        return said
    }
}
