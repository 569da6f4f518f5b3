import FoundationEssentials
import Glibc

/// The terminal, for a ``Subcommand``. Plugins in a running hub use ``Context/log(_:)``.
public enum Console {
    /// Prints at once, also into a pipe.
    public static func say(_ line: String) { writeWhole(line + "\n", to: STDOUT_FILENO) }

    /// Prints to standard error.
    public static func warn(_ line: String) { writeWhole(line + "\n", to: STDERR_FILENO) }

    package static var isTerminal: Bool { isatty(STDIN_FILENO) == 1 }

    /// Prompts for one line and returns it, or nil at the end of the input.
    package static func ask(_ prompt: String) -> String? {
        write(STDOUT_FILENO, prompt, prompt.utf8.count)
        return readLine()?.trimmed
    }

    /// Reads one line from standard input, without showing it on a terminal.
    public static func askSecret(_ prompt: String) -> String {
        let line = isTerminal ? getpass(prompt).map { String(cString: $0) } : readLine()
        return line?.trimmed ?? ""
    }

    static func log(_ date: Date, _ sentence: String) { warn("\(LocalTime.text(date))  \(sentence)") }

    /// Loses the line rather than wait: a paused terminal or a full pipe must not hold up the hub.
    static func logWithoutWaiting(_ date: Date, _ sentence: String) {
        var output = pollfd(fd: STDERR_FILENO, events: Int16(POLLOUT), revents: 0)
        if poll(&output, 1, 0) == 1 { log(date, sentence) }
    }
}
