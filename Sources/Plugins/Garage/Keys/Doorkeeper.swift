import HubCore
import Lockouts
import Services

/// Judges the PINs that come for one door, on whatever channel.
final class Doorkeeper {
    /// A way for PINs to reach the hub. Each has a lockout of its own.
    struct Channel {
        /// The channel's name, which events carry as `via`.
        let name: String
        let phrase: String

        static let broker = Channel(name: "broker", phrase: "through the broker")
        static let keypad = Channel(name: "keypad", phrase: "at the keypad")
        static let web = Channel(name: WrongPins.webKeypad, phrase: "from the web page")
        static let bluetooth = Channel(name: "bluetooth", phrase: "over Bluetooth")
        static func sealed(_ client: String) -> Channel {
            Channel(name: "sealed:\(client)", phrase: "sealed by \(client)")
        }
    }

    /// A second toggle this soon is the same one delivered twice, and would stop the door.
    private static let echo = Duration.seconds(2)

    private let keyring: Keyring
    private let hub: Context
    private let door: DoorHandle
    private var lastToggle: (slot: Int, at: Duration)?

    private var cover: Entity { door.cover }
    private var name: String { cover.id.name }

    init(door: DoorHandle, keyring: Keyring, hub: Context) {
        self.door = door
        self.keyring = keyring
        self.hub = hub
    }

    func answer(_ message: PinMessage?, on channel: Channel) -> Reply {
        guard let message else { return PinMessage.malformed }
        if let refusal = keyring.lockouts.refusal(on: channel.name) { return refusal }
        let slot =
            takesMasterPin(on: channel) && keyring.isMaster(message.pin, of: name) ? 0 : keyring.slot(of: message.pin)
        guard let slot, slot == 0 || keyring[slot]?.doors.contains(name) == true else {
            let advice = takesMasterPin(on: channel) ? "" : " For now, the master PIN works only to log in."
            return refuse(
                on: channel, "A wrong PIN came for door \(name) \(channel.phrase).",
                message: "That PIN is wrong.\(advice)")
        }
        do throws(Reply) {
            guard case .command(let command) = message.request else {
                guard slot == 0 else { return .refused("not_master", "Only the master PIN manages PINs.") }
                return try PinKeeping(keyring: keyring, cover: cover, master: message.pin, channel: channel).answer(
                    message.request)
            }
            if command == .toggle, let lastToggle, lastToggle.slot == slot, hub.now.uptime < lastToggle.at + Self.echo {
                return .ok
            }
            let reply =
                if let guest = keyring[slot] {
                    try admit(guest, slot: slot, command, on: channel)
                } else {
                    door.send(
                        command,
                        from: .local(by: "master", via: channel.name, reason: "the master PIN came \(channel.phrase)"))
                }
            if command == .toggle, reply.error == nil { lastToggle = (slot, hub.now.uptime) }
            return reply
        } catch {
            return error
        }
    }

    /// The web page's login takes the master PIN too, where the doors have only one and it is long, and has a lockout of its own. If
    /// the page's keypad went on taking it as well, someone who is guessing would get twice as many tries.
    func takesMasterPin(on channel: Channel) -> Bool {
        let masterLogsIn = MasterPin.login(among: keyring.masters.values.compactMap(\.self)) != nil
        return !(channel.name == Channel.web.name && masterLogsIn && keyring.lockouts.isWebPageBeingGuessedAt)
    }

    private func admit(_ guest: Guest, slot: Int, _ command: Door.Command, on channel: Channel) throws(Reply) -> Reply {
        var command = command
        let isVisiting = keyring.isVisiting(slot, door: name)
        // Calling off someone else's closing is as good as an opening.
        let opens =
            door.wouldOpen(command)
            || !isVisiting && cover.attributes["warning"] == true && [.open, .toggle].contains(command)
        if opens, let refusal = keyring.refusalForUnsetClock(of: guest) { return refusal }
        if let lapse = guest.lapse(in: hub) {
            // Whoever opened the door may still close it.
            let mayFinish = isVisiting && !opens && [.open, .close, .toggle].contains(command)
            guard mayFinish else {
                let reason = "\(guest.name)'s PIN came for door \(name) \(channel.phrase), but it is \(lapse)."
                return refuse(on: channel, reason, by: guest.name, message: "That PIN is \(lapse).")
            }
            // A guest whose PIN has run out may not keep it open, though.
            if command == .open || command == .toggle && cover.state != "open" { return .ok }
            command = .close
        }
        let setsHold =
            [.hold, .stop].contains(command) || command == .toggle && ["opening", "closing"].contains(cover.state)
        guard !setsHold || !guest.isLimited || isVisiting else {
            return .refused("not_allowed", "This PIN holds or stops only a door that it opened.")
        }
        // Only a new opening spends a use, so a command that is delivered twice spends one.
        if opens {
            try keyring.spendUse(of: guest, in: slot)
            keyring.beginVisit(of: slot, door: name)
        }
        let origin = Origin.local(
            by: guest.name, via: channel.name, reason: "\(guest.name)'s PIN came \(channel.phrase)")
        let reply = door.send(command, from: origin, isFromGuest: true)
        if opens, reply.error != nil { try? keyring.save(guest, in: slot) }
        // The household wants to know who came, also when the door had no need to move.
        if command == .open, !opens, !isVisiting, reply.error == nil {
            let course = cover.state == "open" ? "stays open" : "is being opened already"
            cover.record(
                "door", "Door \(name) \(course): \(origin.reason).", by: guest.name,
                details: ["action": "stay_open", "via": .string(channel.name), "guest": true])
        }
        return reply
    }

    private func refuse(
        on channel: Channel, _ reason: String, by name: String? = nil, message: String
    ) -> Reply {
        keyring.lockouts.count(reason, on: channel.name, phrase: channel.phrase, for: cover.id, by: name)
        return .refused("wrong_pin", message)
    }
}
