import FoundationEssentials
import HubCore
import Lockouts
import Sealing
import Services

/// The PINs of all doors. Slots are numbered across the hub, so that one PIN can open several doors.
final class Keyring {
    static let capacity = 10_000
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

    init(hub: Context) {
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

    /// Returns the door for a PIN that comes without one: the first that it opens, or else any, which will refuse it.
    func likeliestDoor(for pin: String) -> String {
        let doors = masters.keys.sorted()
        let own = slot(of: pin).flatMap { self[$0]?.doors } ?? []
        return doors.first { own.contains($0) || isMaster(pin, of: $0) } ?? doors.first ?? ""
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
