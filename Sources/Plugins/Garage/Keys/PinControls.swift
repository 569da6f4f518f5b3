import FoundationEssentials
import HubCore
import Services

/// The hub's side of `hubd pin`, and of the page's list of PINs.
struct PinControls {
    let keyring: Keyring
    let hub: Context

    func register() {
        hub.commandLine.answer("pin add", add)
        hub.commandLine.answer("pin edit", edit)
        hub.commandLine.answer("pin remove", remove)
        hub.commandLine.answer("pin list") { _ in
            let listing = Listing(keyring.all.map(row))
            return .ok(["pins": listing.json], display: listing.text(ifEmpty: "There are no PINs but the master."))
        }
        routes.forEach(hub.services.provide)
    }

    private var routes: [WebRoute] {
        [
            WebRoute("GET", "/api/pins", for: .master) { _ in
                WebResponse(
                    .ok(["pins": .array(Listing(keyring.all.map(row)).json.array?.map { $0.without("pin") } ?? [])]))
            },
            WebRoute("POST", "/api/pins", for: .master) { request in
                let body = try request.json()
                let limits = ["door", "from", "until", "window", "uses", "calendar", "event"]
                return WebResponse(
                    try add(request.arguments([body["name"].string ?? ""], options: limits, in: body.without("name"))))
            },
            WebRoute("DELETE", "/api/pins/*", for: .master) { WebResponse(try remove($0.arguments([$0.lastLevel]))) },
        ]
    }

    private func add(_ arguments: Arguments) throws -> Reply {
        let doors = keyring.masters.keys.sorted()
        guard doors.count == 1 || arguments.has("--door") else {
            let all = (doors + locks.map(\.id.description)).joined(separator: ", ")
            throw UsageError(
                all.isEmpty
                    ? "The hub has no door and no lock." : "Say which doors it opens, with --door for each: \(all).")
        }
        let guest = try limited(Guest(name: arguments.operand("NAME", Self.name), doors: doors), by: arguments)
        return try save(guest, pin: try newPin(arguments), in: keyring.freeSlot(), action: "add", arguments)
    }

    private func edit(_ arguments: Arguments) throws -> Reply {
        var (slot, guest) = try chosen(arguments)
        guest.name = try arguments.value("--name", Self.name) ?? guest.name
        let pin = ["--ask", "--new", "--digits"].contains(where: arguments.has) ? try newPin(arguments) : nil
        return try save(limited(guest, by: arguments), pin: pin, in: slot, action: "edit", arguments)
    }

    private func remove(_ arguments: Arguments) throws -> Reply {
        let (slot, guest) = try chosen(arguments)
        try keyring.save(nil, in: slot)
        record("remove", "removed \(guest.name)'s PIN from slot \(slot)", arguments)
        return .ok(["slot": .number(Double(slot))], display: "Removed \(guest.name)'s PIN from slot \(slot).")
    }

    private func save(_ guest: Guest, pin: String?, in slot: Int, action: String, _ arguments: Arguments) throws
        -> Reply
    {
        guard !keyring.all.contains(where: { $0.slot != slot && $0.guest.name.lowercased() == guest.name.lowercased() })
        else {
            throw Reply.refused("duplicate", "\(guest.name) already has a PIN. Edit that one, or choose another name.")
        }
        try keyring.save(guest, pin: pin, in: slot)
        record(action, "\(action)ed \(guest.name)'s PIN in slot \(slot)", arguments)
        let listing = Listing([row(slot: slot, guest: keyring[slot] ?? guest)])
        guard case .object(let details)? = listing.json.array?.first else { return .ok }
        return .ok(
            details, display: listing.text() + (pin.map(Pin.isGuessable) == true ? "\nThat PIN is easy to guess." : ""))
    }

    private func record(_ action: String, _ deed: String, _ arguments: Arguments) {
        let details: [String: JSON] = ["action": .string(action), "via": .string(arguments.via)]
        hub.journal.record("pin", "\(arguments.user) \(deed).", by: arguments.user, details: details)
    }

    private func row(slot: Int, guest: Guest) -> KeyValuePairs<String, JSON> {
        let digits = keyring.digits(of: guest)
        return [
            "slot": .number(Double(slot)), "name": .string(guest.name), "pin": JSON(digits),
            "doors": .array(guest.doors.map(JSON.string)), "from": JSON(guest.from?.rfc3339),
            "until": JSON(guest.until?.rfc3339),
            "windows": .array(guest.windows.map { .string($0.description) }),
            "calendar": JSON(guest.calendar), "event": JSON(guest.eventTitle),
            "uses_left": guest.usesLeft.map { .number(Double($0)) } ?? .null,
            "now": .string(digits == nil ? "unreadable" : guest.lapse(in: hub, forMaster: true) ?? "valid"),
        ]
    }

    // MARK: Reading the arguments

    private func chosen(_ arguments: Arguments) throws -> (slot: Int, guest: Guest) {
        let word = arguments.operands.first ?? ""
        // A slot goes before a name, or a guest who is named by a flat's number would hide another's slot.
        if let match = keyring.all.first(where: { "\($0.slot)" == word }) { return match }
        let matches = keyring.all.filter { $0.guest.name.lowercased() == word.lowercased() }
        guard matches.count < 2 else {
            throw UsageError(
                "That fits the slots \(matches.map { "\($0.slot)" }.joined(separator: " and ")). Give the number.")
        }
        guard let match = matches.first else {
            throw Reply.refused("no_such_slot", "No PIN has that slot or name. See `hubd pin list`.")
        }
        return match
    }

    private func limited(_ guest: Guest, by arguments: Arguments) throws(UsageError) -> Guest {
        var guest = guest
        let now = hub.now.date
        func set<Value>(_ limit: inout Value?, _ option: String, _ format: Format<Value>) throws(UsageError) {
            if arguments.has(option) { limit = arguments[option] == "none" ? nil : try arguments.value(option, format) }
        }
        try set(&guest.from, "--from", .time(now: now))
        try set(&guest.until, "--until", .time(now: now, endOfDay: true))
        try set(&guest.usesLeft, "--uses", .integer(1...1_000_000))
        try set(&guest.calendar, "--calendar", calendar)
        try set(&guest.eventTitle, "--event", .line)
        if guest.calendar == nil {
            guard !arguments.has("--event") || guest.eventTitle == nil else {
                throw UsageError("--event needs --calendar.")
            }
            guest.eventTitle = nil
        }
        if guest.eventTitle?.contains(where: { $0.isLetter || $0.isNumber }) == false {
            throw UsageError("--event needs a word.")
        }
        if arguments.has("--window") {
            guest.windows = arguments["--window"] == "none" ? [] : try arguments.list("--window", WeeklyWindow.format)
        }
        if arguments.has("--door") { guest.doors = Set(try arguments.list("--door", door)).sorted() }
        if arguments.has("--until") {
            guard guest.until ?? .distantFuture > now else { throw UsageError("Its end is in the past.") }
            guest.hasExpired = false
        }
        guard guest.from ?? .distantPast < guest.until ?? .distantFuture else {
            throw UsageError("--from must come before --until.")
        }
        return guest
    }

    private func newPin(_ arguments: Arguments) throws -> String {
        if arguments.has("--ask") {
            guard let pin = arguments.secret, Pin.isValid(pin) else { throw UsageError("A PIN is 5 to 12 digits.") }
            return pin
        }
        let length = try arguments.value("--digits", .integer(Pin.lengths)) ?? 8
        // At most a tenth of even the five-digit PINs can be in use, so a free one is soon found.
        while true {
            let pin = Pin.random(length: length, bytes: hub.randomBytes)
            if !Pin.isGuessable(pin), !keyring.isTaken(pin) { return pin }
        }
    }

    private var calendar: Format<String> {
        let ids = hub.entities.all.filter { $0.id.domain == Calendars.domain }.map(\.id.description)
        return Format(example: "calendar.guests", placeholder: "") { given throws(BadValue) in
            guard let id = ids.first(where: { $0 == given || $0 == "calendar.\(given)" }) else {
                throw BadValue(
                    "is no calendar", fix: ids.isEmpty ? "Add one first" : "Write \(ids.joined(separator: " or "))")
            }
            return id
        }
    }

    private var locks: [Entity] { hub.entities.all.filter { "\($0.id)".isLock && $0.takesCommands } }

    private var door: Format<String> {
        let locks = locks
        let doors = keyring.masters.keys.sorted() + locks.map(\.id.description)
        return Format(example: "main", placeholder: "") { given throws(BadValue) in
            let name = String(given.trimmingPrefix("cover."))
            guard doors.contains(name) else {
                throw BadValue(
                    "is no door",
                    fix: doors.isEmpty ? "Add one first" : "Write \(doors.joined(separator: " or ").abridged(to: 500))")
            }
            guard locks.first(where: { "\($0.id)" == name })?.attributes["code_format"]?.string == nil else {
                throw BadValue(
                    "asks for a code of its own, which the hub does not have", fix: "Give the guest a code of that lock"
                )
            }
            return name
        }
    }

    /// Names go into events and the log, where no PIN may.
    private static var name: Format<String> {
        Format(example: "Anna", placeholder: "") { text throws(BadValue) in
            let name = text.trimmed
            guard (1...200).contains(name.utf8.count), name == name.printable else {
                throw BadValue("is not a name", fix: "Write a short one")
            }
            guard
                !name.utf8.split(whereSeparator: { !Pin.isDigit($0) }).contains(where: {
                    $0.count >= Pin.lengths.lowerBound
                })
            else {
                throw BadValue("looks like a PIN", fix: "Give a name here, and type a PIN of your own with --ask")
            }
            guard !["master", "timer", "broker"].contains(name.lowercased()) else {
                throw BadValue("is the hub's own word", fix: "Choose another name")
            }
            return name
        }.secret
    }
}
