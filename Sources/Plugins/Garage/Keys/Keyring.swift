import FoundationEssentials
import HubCore
import Lockouts
import Sealing
import Services

/// The PINs of all doors. Slots are numbered across the hub, so that one PIN can open several doors.
final class Keyring {
    private static let capacity = 10_000
    /// These slots stay empty, because their numbers are the bytes that end a line.
    private static let emptySlots = [10, 13]
    /// A PIN is padded, so that its sealed length tells nothing.
    private static let paddedLength = Pin.lengths.upperBound

    let vault: Vault
    let lockouts: WrongPins
    /// Each door, with its master PIN if it has one.
    var masters: [String: String?] = [:]

    private let hub: Context
    private let table: StoredTable<Guest>
    /// The slots whose PINs opened each door since it was last closed, by door.
    private let visitors: Stored<[String: Set<Int>]>
    private let expiry: HubTimer
    private var slotsByFingerprint: [[UInt8]: Int] = [:]
    private var lowestMaybeFree = 1

    var all: [(slot: Int, guest: Guest)] {
        table.rows.compactMap { name, guest in Int(name).map { ($0, guest) } }.sorted(by: \.slot)
    }

    /// The doors and locks to which a PIN has let someone in, and that have not been closed since.
    var visitedDoors: [String] { Array(visitors.value.keys) }

    var anyLock: String? { table.rows.values.lazy.compactMap { $0.doors.first(where: \.isLock) }.first }

    static func shared(in hub: Context) -> Keyring {
        hub.services.shared("keys") { hub in
            let keyring = Keyring(hub: hub)
            PinControls(keyring: keyring, hub: hub).register()
            return keyring
        }
    }

    private init(hub: Context) {
        self.hub = hub
        vault = .shared(in: hub)
        lockouts = .shared(in: hub)
        table = hub.storage.credentials("pins") { slot, guest in ["\(guest.name)'s PIN, in slot \(slot)"] }
        visitors = hub.stored("visitors", default: [:])
        expiry = hub.timer()
        vault.dependents.append { [table] in table.rows.count }
        hub.onStart { [unowned self] in
            markExpired()
            indexPins()
        }
        hub.clock.onStep { [unowned self] in markExpired() }
        // A PIN stays with its lock, and never passes to another that is given the same id.
        hub.entities.onRename { [table] renames in
            guard renames.entities.keys.contains(where: { "\($0)".isLock }) else { return }
            for case (let slot, var guest) in table.rows {
                guest.doors = guest.doors.map { $0.isLock ? renames.entity($0) : $0 }
                table.force(guest, as: slot)
            }
        }
    }

    subscript(slot: Int) -> Guest? { table.rows["\(slot)"] }

    func digits(of guest: Guest) -> String? {
        vault.open(guest.sealedPin).map { String(decoding: $0.prefix(while: Pin.isDigit), as: UTF8.self) }
    }

    func slot(of pin: String) -> Int? {
        guard let slot = vault.fingerprint(pin).flatMap({ slotsByFingerprint[$0] }),
            let stored = self[slot].flatMap(digits)
        else { return nil }
        return isSameSecret(pin, stored) ? slot : nil
    }

    func isMaster(_ pin: String, of door: String) -> Bool {
        (masters[door] ?? nil).map { isSameSecret(pin, $0) } ?? false
    }

    /// The doors that a PIN is for, the garage's before the locks.
    func doors(for pin: String) -> [String] {
        let own = slot(of: pin).flatMap { self[$0]?.doors } ?? []
        return masters.keys.sorted().filter { own.contains($0) || isMaster(pin, of: $0) } + own.filter(\.isLock)
    }

    /// A clock that stood still through a power cut could let a PIN in after its time.
    func refusalForUnsetClock(of guest: Guest) -> Reply? {
        guest.canRunOut && !guest.hasExpired && hub.clock.awaitsTimeServer
            ? .refused("clock_unset", "The hub has just booted, and does not know the time yet. Try again shortly.")
            : nil
    }

    func isTaken(_ pin: String) -> Bool { slot(of: pin) != nil || masters.keys.contains { isMaster(pin, of: $0) } }

    // MARK: Changes, each on disk before it returns

    func freeSlot() throws(Reply) -> Int {
        guard table.rows.count < Self.capacity else {
            throw .refused("full", "The hub holds \(Self.capacity) PINs at most.")
        }
        while self[lowestMaybeFree] != nil || Self.emptySlots.contains(lowestMaybeFree) { lowestMaybeFree += 1 }
        return lowestMaybeFree
    }

    /// Stores a guest, with new digits if `pin` is given, or with nil empties the slot.
    func save(_ guest: Guest?, pin: String? = nil, in slot: Int) throws(Reply) {
        if let pin, isTaken(pin), self.slot(of: pin) != slot {
            throw .refused("duplicate", "That PIN is already in use.")
        }
        let old = self[slot]
        var guest = guest
        do {
            if let pin {
                guest?.sealedPin = try vault.seal(
                    Array(pin.utf8) + repeatElement(0, count: Self.paddedLength - pin.utf8.count))
            }
            try table.save(guest, as: "\(slot)")
        } catch {
            throw .refused("not_stored", "\(error)")
        }
        if guest?.sealedPin != old?.sealedPin {
            if let print = old.flatMap(digits).flatMap(vault.fingerprint) { slotsByFingerprint[print] = nil }
            if let print = pin.flatMap(vault.fingerprint) { slotsByFingerprint[print] = slot }
            visitors.value = visitors.value.mapValues { $0.subtracting([slot]) }
        }
        if guest == nil { lowestMaybeFree = min(lowestMaybeFree, slot) }
        if guest?.until != old?.until { markExpired() }
    }

    func spendUse(of guest: Guest, in slot: Int) throws(Reply) {
        var spent = guest
        spent.usesLeft = guest.usesLeft.map { $0 - 1 }
        try save(spent, in: slot)
    }

    // MARK: Visits

    func isVisiting(_ slot: Int, door: String) -> Bool { visitors.value[door]?.contains(slot) == true }

    func beginVisit(of slot: Int, door: String) { visitors.value[door, default: []].insert(slot) }

    func endVisits(door: String) { visitors.value[door] = nil }

    // MARK: Upkeep

    private func indexPins() {
        guard !table.rows.isEmpty else { return }
        do { try vault.unlock() } catch { return hub.log(error.description) }
        for (slot, guest) in all {
            if let print = digits(of: guest).flatMap(vault.fingerprint) { slotsByFingerprint[print] = slot }
        }
        let unreadable = table.rows.count - slotsByFingerprint.count
        if unreadable > 0 {
            hub.log("\(unreadable) PINs were sealed under another key file. Restore it, or replace them.")
        }
    }

    private func markExpired() {
        let now = hub.now.date
        var next: Date?
        for case (let name, var guest) in table.rows where !guest.hasExpired {
            guard let until = guest.until else { continue }
            guest.hasExpired = until <= now
            if guest.hasExpired { table.force(guest, as: name) } else { next = min(until, next ?? until) }
        }
        // The timer gets a millisecond more, so that rounding cannot fire it just short of its date for ever.
        expiry.start(
            at: next.map { hub.now.uptime + .seconds($0.timeIntervalSince(now)) + .milliseconds(1) }, markExpired)
    }
}
