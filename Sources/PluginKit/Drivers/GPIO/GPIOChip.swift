import CGPIO
import FoundationEssentials
import Glibc
import HubCore

/// An open GPIO chip of this machine.
final class GPIOChip: CustomStringConvertible {
    let handle: OpaquePointer
    let name: String
    let label: String
    let lines: UInt32

    var description: String { "\(name) (\(label))" }
    var isPiHeader: Bool { PiHeader.labels.contains(label) }

    static func all() throws(Failure) -> [GPIOChip] {
        var chips: [GPIOChip] = []
        for file in ((try? FileManager.default.contentsOfDirectory(atPath: "/dev")) ?? []).sorted()
        where file.hasPrefix("gpiochip") {
            // Raspberry Pi OS keeps a chip's old number as a link.
            guard (try? FileManager.default.destinationOfSymbolicLink(atPath: "/dev/\(file)")) == nil else { continue }
            chips.append(try GPIOChip(path: "/dev/\(file)"))
        }
        guard !chips.isEmpty else { throw Failure("this machine has no GPIO chip") }
        return chips
    }

    private init(path: String) throws(Failure) {
        guard let handle = gpiod_chip_open(path) else {
            let cause = OS.lastError
            let isDenied = errno == EACCES
            var file = stat()
            let group =
                stat(path, &file) == 0 && file.st_gid != 0
                ? getgrgid(file.st_gid).map { String(cString: $0.pointee.gr_name) } : nil
            let fix =
                group.map { "Join the group \($0) with `sudo usermod -aG \($0) USER`, and log in again" }
                ?? "Give it to a group such as gpio with a udev rule, and join that group"
            throw Failure("cannot open \(path): \(cause)\(isDenied ? ". \(fix)" : "")")
        }
        self.handle = handle
        let info = hubd_chip_describe(handle)
        (name, label, lines) = (info.name.string, info.label.string, info.lines)
    }

    deinit { gpiod_chip_close(handle) }

    func describe(_ offset: UInt32) -> (name: String, holder: String?) {
        let info = hubd_line_describe(handle, offset)
        return (info.name.string, !info.is_used ? nil : info.holder.string.isEmpty ? "the kernel" : info.holder.string)
    }

    func busy(_ offset: UInt32) -> Failure {
        Failure(
            "line \(offset) of \(name) is held by \(describe(offset).holder ?? "another program"). Stop that, or use another line"
        )
    }
}

extension hubd_text {
    fileprivate var string: String {
        withUnsafeBytes(of: text) { String(decoding: $0.prefix { $0 != 0 }, as: UTF8.self) }
    }
}
