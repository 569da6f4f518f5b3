import HubCore
import Lockouts

/// Judges the PINs that come for a lock from the keypad of the page. No master PIN opens a lock, since each is one
/// door's own.
final class LockKeeper {
    /// The same PIN again this soon is a second tap while the bolt moves, and must not spend a second use.
    private static let echo = Duration.seconds(10)

    private let keyring: Keyring
    private let hub: Context
    private var lastUnlocking: [EntityID: (slot: Int, at: Duration)] = [:]
    private var followed: Set<EntityID> = []

    init(keyring: Keyring, hub: Context) {
        self.keyring = keyring
        self.hub = hub
        hub.onStart { [self] in for id in keyring.visitedDoors.filter(\.isLock).compactMap(EntityID.init) { follow(id) }
        }
    }

    func answer(_ message: PinMessage, for id: EntityID) throws(Reply) -> Reply {
        let channel = Doorkeeper.Channel.web
        if let refusal = keyring.lockouts.refusal(on: channel.name) { return refusal }
        let lock = hub.entities[id]
        func refuse(_ reason: String, by name: String? = nil, message: String) -> Reply {
            keyring.lockouts.count(reason, on: channel.name, phrase: channel.phrase, for: lock?.id, by: name)
            return .refused("wrong_pin", message)
        }
        guard let slot = keyring.slot(of: message.pin), let guest = keyring[slot], guest.doors.contains("\(id)") else {
            return refuse(
                "A wrong PIN came for \(lock?.label ?? "a lock") \(channel.phrase).", message: "That PIN is wrong.")
        }
        guard let lock else { return .refused("unavailable", "The lock is not there now.") }
        guard case .command(let command) = message.request, [.open, .close].contains(command) else {
            return .refused("malformed", "A lock takes OPEN or CLOSE.")
        }
        let opens = command == .open
        if opens, let last = lastUnlocking[id], last.slot == slot, hub.now.uptime < last.at + Self.echo { return .ok }
        if opens, let refusal = keyring.refusalForUnsetClock(of: guest) { return refusal }
        // Whoever has unlocked the door may still lock it.
        if let lapse = guest.lapse(in: hub), opens || !keyring.isVisiting(slot, door: "\(id)") {
            let reason = "\(guest.name)'s PIN came for \(lock.label) \(channel.phrase), but it is \(lapse)."
            return refuse(reason, by: guest.name, message: "That PIN is \(lapse).")
        }
        var order = Command(
            opens ? "unlock" : "lock",
            from: .local(by: guest.name, via: channel.name, reason: "\(guest.name)'s PIN came \(channel.phrase)"))
        order.isFromGuest = true
        order.isAttended = true
        guard opens else {
            lastUnlocking[id] = nil
            return hub.commands.perform(order, on: lock)
        }
        return try unlock(lock, with: order, for: guest, in: slot)
    }

    /// The lock's state may be old, so each unlocking spends a use, even if the lock seems to be unlocked.
    private func unlock(_ lock: Entity, with order: Command, for guest: Guest, in slot: Int) throws(Reply) -> Reply {
        try keyring.spendUse(of: guest, in: slot)
        let reply = hub.commands.perform(order, on: lock)
        guard reply.error == nil else {
            try? keyring.save(guest, in: slot)
            return reply
        }
        lastUnlocking[lock.id] = (slot, hub.now.uptime)
        keyring.beginVisit(of: slot, door: "\(lock.id)")
        follow(lock.id)
        return reply
    }

    /// Ends the visits to a lock whenever it is locked.
    private func follow(_ id: EntityID) {
        guard followed.insert(id).inserted else { return }
        hub.entities.expect(id)?.observe { [self] change in
            guard change.new.state == "locked", change.old.state != "locked" else { return }
            keyring.endVisits(door: "\(id)")
            lastUnlocking[id] = nil
        }
    }
}
