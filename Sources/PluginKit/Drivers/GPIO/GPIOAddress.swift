import HubCore

/// A line as the configuration names it. It is looked up at each use, since chips change their numbers between kernels.
struct GPIOAddress: Sendable {
    let line: String
    let chip: String?

    /// The lines that the configuration uses. The list changes only while the configuration is read, before any thread
    /// looks at it.
    private final class Users: @unchecked Sendable {
        var all: [(path: String, line: String, chip: String?)] = []
    }

    private let path: String
    private let users: Users

    init(_ config: Config, hub: Context) {
        line = config.value("line", .line)
        chip = config.optional("chip", .line)
        path = config.path
        users = hub.services.shared("gpio") { _ in Users() }
        // GPIO17, PIN11 and 17 are the same pin on a Pi.
        func pin(_ line: String) -> String { (UInt32(line) ?? PiHeader.offset(named: line)).map(String.init) ?? line }
        if let other = users.all.first(where: { pin($0.line) == pin(line) && $0.chip ?? chip == chip ?? $0.chip }),
            !line.isEmpty
        {
            config.fault("line", "line \(pin(line)) already belongs to \(other.path)", fix: "Give each its own")
        }
        users.all.append((path, line, chip))
    }

    /// Finds the line, and throws if another section names it too, which with two spellings shows only on the machine.
    /// Neither section gets the line, since a light's idle level may be a relay's on.
    func find() throws(Failure) -> (chip: GPIOChip, offset: UInt32) {
        let chips = try GPIOChip.all()
        let own = try Self.find(line, on: chip, among: chips)
        for other in users.all where other.path != path {
            guard let (chip, offset) = try? Self.find(other.line, on: other.chip, among: chips) else { continue }
            if chip === own.chip, offset == own.offset {
                throw Failure("\(other.path) names the same line. Give each its own")
            }
        }
        return own
    }

    private static func find(_ line: String, on chip: String?, among all: [GPIOChip]) throws(Failure) -> (
        chip: GPIOChip, offset: UInt32
    ) {
        let known = "This machine has \(all.map(\.description).joined(separator: ", "))"
        let chips = all.filter {
            chip == nil
                || [$0.name, $0.label, "/dev/\($0.name)", "\($0.name.trimmingPrefix("gpiochip"))"].contains(chip)
        }
        let leaveItOut = all.contains(where: \.isPiHeader) ? ". Leave chip out, and the hub finds the Pi's header" : ""
        guard let named = chips.first else { throw Failure("there is no chip \(chip ?? ""). \(known)\(leaveItOut)") }
        if let chip, chip != named.label, named.label.hasPrefix(PiHeader.innerChips) {
            throw Failure("\(named) is inside the Pi, and not its header\(leaveItOut)")
        }
        let found: [(GPIOChip, UInt32)]
        if let header = chips.first(where: \.isPiHeader), let usual = PiHeader.offset(named: line), usual < header.lines
        {
            found = [(header, (0..<header.lines).first { header.describe($0).name == line } ?? usual)]
        } else if let offset = UInt32(line) {
            // The chip of a board's header has such a label, whatever its number.
            let header = chips.filter { $0.label.hasPrefix("pinctrl-") }
            found = (header.isEmpty ? chips : header).filter { offset < $0.lines }.map { ($0, offset) }
        } else {
            found = chips.flatMap { chip in
                (0..<chip.lines).filter { chip.describe($0).name == line }.map { (chip, $0) }
            }
        }
        guard let first = found.first else { throw Failure("there is no line \(line). `gpioinfo` lists the lines") }
        guard found.count == 1 else {
            throw Failure("more than one chip has a line \(line), so name one with chip. \(known)")
        }
        return first
    }

    /// Checks the line for `hubd doctor`. It only looks, since requesting the line would drive it.
    func finding() throws(Failure) -> String {
        let (chip, offset) = try find()
        let holder = chip.describe(offset).holder
        guard holder == nil || holder == "hubd" else { throw chip.busy(offset) }
        let state = "Line \(offset) of \(chip) is \(holder == nil ? "free" : "held by hubd")."
        guard chip.isPiHeader else { return state }
        let place =
            PiHeader.pin(at: offset).map { "That is pin \($0) of the header." } ?? "It is not on the 40-pin header."
        let isByNumber = self.chip != nil && self.chip != chip.label
        return
            "\(state) \(place)\(isByNumber ? " The chip's number can change with the kernel, so leave chip out." : "")"
    }
}
