import HubCore
import Services

/// The keypad of the web page, for all doors and locks.
final class KeypadRoute {
    private static let noKeypad = Reply.refused("not_found", "There is no such keypad.")

    var keepers: [String: Doorkeeper] = [:]
    private let hub: Context
    private let keyring: Keyring
    private let locks: LockKeeper

    static func shared(in hub: Context) -> KeypadRoute { hub.services.shared("keypads", KeypadRoute.init) }

    private init(hub: Context) {
        self.hub = hub
        keyring = .shared(in: hub)
        locks = LockKeeper(keyring: keyring, hub: hub)
        hub.services.provide(
            WebRoute("POST", "/api/keypad", for: .guest) { [unowned self] in
                WebResponse(try answer($0.order(at: hub.now)))
            })
    }

    private func answer(_ body: JSON) throws(Reply) -> Reply {
        let message = PinMessage(json: body)
        let own = message.map { keyring.doors(for: $0.pin) } ?? []
        // A PIN that opens nothing goes to any door, which refuses and counts it.
        guard let door = body["door"].string ?? own.first ?? keepers.keys.min() ?? keyring.anyLock,
            keepers[door] != nil || door.isLock
        else { throw Self.noKeypad }
        guard let message else { throw .refused("malformed", "A PIN is 5 to 12 digits.") }
        if body["ask"] == true, body["door"] == .null, let question = question(for: message.pin, among: own) {
            return question
        }
        if let keeper = keepers[door] { return keeper.answer(message, on: .web) }
        guard let id = EntityID(door) else { throw Self.noKeypad }
        return try locks.answer(message, for: id)
    }

    /// Asks a guest with several doors which one is meant. Only a PIN that would open them learns their names.
    private func question(for pin: String, among doors: [String]) -> Reply? {
        guard doors.count > 1, keyring.lockouts.refusal(on: Doorkeeper.Channel.web.name) == nil else { return nil }
        let slot = keyring.slot(of: pin)
        let isValid =
            slot.map { slot in
                keyring[slot]?.lapse(in: hub) == nil || doors.contains { keyring.isVisiting(slot, door: $0) }
            } ?? (keepers[doors[0]]?.takesMasterPin(on: .web) == true)
        guard isValid else { return nil }
        var question = Reply.refused("which_door", "Which door?")
        question.details["doors"] = .array(
            doors.map { door in
                let entity = hub.entities[EntityID(door) ?? EntityID(.cover, door)]
                return ["door": .string(door), "name": .string(entity?.label ?? door)]
            })
        return question
    }
}
