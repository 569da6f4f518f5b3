import CLinux
import Glibc
import HubCore

/// One run of another program, with nothing of the hub's environment, descriptors or capabilities.
struct Program: Sendable {
    private static let longest = Duration.seconds(60)

    let arguments: [String]
    let folder: String

    /// Runs the program, and blocks until it ends. Each of its two outputs is cut at 64 KiB.
    func run() throws(Failure) -> [String: JSON] {
        var output = [Int32](repeating: -1, count: 2)
        var errors = [Int32](repeating: -1, count: 2)
        let home = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
        let words = (["/usr/bin/env", "PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8"] + arguments).map {
            strdup($0)
        }
        defer {
            for word in words { free(word) }
            for descriptor in [home, output[0], errors[0]] { close(descriptor) }
        }
        let child =
            hubd_pipe(&output) == 0 && hubd_pipe(&errors) == 0
            ? hubd_spawn_dependent(words + [nil], home, output[1], errors[1]) : -1
        let problem = OS.lastError
        for descriptor in [output[1], errors[1]] { close(descriptor) }
        guard child > 0 else { throw Failure("it could not be started: \(problem)") }

        let group = ProcessGroup(ledBy: child, limit: Self.longest)
        var watched = [output[0], errors[0]].map { pollfd(fd: $0, events: Int16(POLLIN), revents: 0) }
        var texts = [[UInt8]](repeating: [], count: 2)
        var status = Int32(0)
        var hasEnded = false
        while true {
            hasEnded = hasEnded || waitpid(child, &status, WNOHANG) != 0
            // What the program has left running in the background may keep its outputs open, so those are not waited
            // for.
            let ready = poll(&watched, 2, hasEnded ? 0 : 20)
            for index in watched.indices where watched[index].revents != 0 {
                guard let bytes = OS.readSome(from: watched[index].fd), !bytes.isEmpty else {
                    watched[index].fd = -1
                    continue
                }
                texts[index] += bytes.prefix(Limit.payloadBytes - texts[index].count)
            }
            if hasEnded, ready <= 0 { break }
            guard group.isOverdue else { continue }
            group.end()
            throw Failure("it was ended after \(Int(Self.longest.seconds)) s")
        }
        group.watchWhatIsLeft()
        let signal = status & 0x7F
        let shown = texts.map { JSON.string(String(decoding: $0, as: UTF8.self).trimmed) }
        return [
            "stdout": shown[0], "stderr": shown[1],
            "returncode": .number(Double(signal == 0 ? status >> 8 & 0xFF : -signal)),
        ]
    }
}
