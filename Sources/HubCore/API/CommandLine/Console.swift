import FoundationEssentials
import Glibc

package enum Console {
    /// Prints at once, also into a pipe.
    package static func say(_ line: String) { writeLine(line, to: STDOUT_FILENO) }

    package static func warn(_ line: String) { writeLine(line, to: STDERR_FILENO) }

    package static var isTerminal: Bool { isatty(STDIN_FILENO) == 1 }

    /// Nil at the end of the input.
    package static func ask(_ prompt: String) -> String? {
        write(STDOUT_FILENO, prompt, prompt.utf8.count)
        return readLine()?.trimmed
    }

    /// Reads one line from standard input, without showing it on a terminal.
    package static func askSecret(_ prompt: String) -> String {
        let line = isTerminal ? getpass(prompt).map { String(cString: $0) } : readLine()
        return line?.trimmed ?? ""
    }

    static func log(_ date: Date, _ sentence: String) { warn("\(LocalTime.text(date))  \(sentence)") }

    /// Loses the line rather than wait: a paused terminal or a full pipe must not hold a relay on or a door open.
    static func logWithoutWaiting(_ date: Date, _ sentence: String) {
        var output = pollfd(fd: STDERR_FILENO, events: Int16(POLLOUT), revents: 0)
        if poll(&output, 1, 0) == 1 { log(date, sentence) }
    }

    private static func writeLine(_ line: String, to descriptor: Int32) {
        var rest = Array((line + "\n").utf8)[...]
        while !rest.isEmpty {
            let written = rest.withUnsafeBytes { write(descriptor, $0.baseAddress, $0.count) }
            guard written > 0 else { return }
            rest = rest.dropFirst(written)
        }
    }
}

/// Why the last system call failed.
package var systemError: String { String(cString: strerror(errno)) }
