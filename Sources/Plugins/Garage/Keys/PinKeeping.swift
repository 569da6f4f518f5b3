import HubCore

/// What a door's master PIN may do to the other PINs by message.
struct PinKeeping {
    let keyring: Keyring
    let cover: Entity
    let master: String
    let channel: Doorkeeper.Channel

    private var door: String { cover.id.name }

    func answer(_ request: PinMessage.Request) throws(Reply) -> Reply {
        switch request {
        case .command: return PinMessage.malformed
        case .list:
            // The list has no digits, since others can overhear a reply on each channel.
            let pins = keyring.all.filter { $0.guest.doors.contains(door) }.map { slot, guest in
                JSON.object(["slot": .number(Double(slot)), "name": .string(guest.name)])
            }
            return .ok(["pins": .array(pins)])
        case .add(let pin):
            let slot = try keyring.freeSlot()
            try countAsGuess()
            try keyring.save(Guest(name: "slot \(slot)", doors: [door]), pin: pin, in: slot)
            return done("add", "added a PIN in", slot)
        case .replace(let slot, let pin):
            let guest = try guest(in: slot)
            guard otherMastersDoors(of: guest).isEmpty else {
                throw .refused("not_master", "That PIN also opens a lock, or a door with another master PIN.")
            }
            try countAsGuess()
            try keyring.save(guest, pin: pin, in: slot)
            return done("edit", "replaced the PIN in", slot)
        case .delete(let slot):
            var guest = try guest(in: slot)
            guest.doors = otherMastersDoors(of: guest)
            try keyring.save(guest.doors.isEmpty ? nil : guest, in: slot)
            return done("remove", "deleted the PIN in", slot)
        }
    }

    /// New digits are refused if they are in use, so each try tells this master whether they open another master's door.
    private func countAsGuess() throws(Reply) {
        guard keyring.masters.keys.contains(where: { !keyring.isMaster(master, of: $0) }) || keyring.anyLock != nil
        else {
            return
        }
        let lock = "master:\(door)"
        if let wait = keyring.lockouts.remaining(on: lock) {
            throw .refused(
                "locked_out",
                "This master has set many PINs today. Try again in \(max(wait, .seconds(1)).spoken), or use `hubd pin add`."
            )
        }
        keyring.lockouts.countGuess(on: lock)
    }

    private func guest(in slot: Int) throws(Reply) -> Guest {
        guard let guest = keyring[slot], guest.doors.contains(door) else {
            throw .refused("no_such_slot", "Slot \(slot) holds no PIN for this door.")
        }
        return guest
    }

    /// Returns the guest's doors that have another master PIN, and the locks. One door's master has no say over another's.
    private func otherMastersDoors(of guest: Guest) -> [String] {
        guest.doors.filter { $0.isLock || keyring.masters[$0] != nil && !keyring.isMaster(master, of: $0) }
    }

    private func done(_ action: String, _ deed: String, _ slot: Int) -> Reply {
        let details: [String: JSON] = ["action": .string(action), "via": .string(channel.name)]
        cover.record("pin", "The master of door \(door) \(deed) slot \(slot).", by: "master", details: details)
        return .ok(["slot": .number(Double(slot))])
    }
}
