import HubCore
import Services

/// The keypad of the web page, for all doors.
final class KeypadRoute {
    static var withoutDoors: WebRoute { WebRoute("POST", path, for: .guest) { _ in throw noKeypad } }
    private static let path = "/api/keypad"
    private static let noKeypad = Reply.refused("not_found", "There is no such keypad.")

    var keepers: [String: Doorkeeper] = [:]

    init(keyring: Keyring, hub: Context) {
        hub.services.provide(
            WebRoute("POST", Self.path, for: .guest) { [unowned self] request in
                let body = try request.order(at: hub.now)
                let message = PinMessage(json: body)
                guard let keeper = keepers[body["door"].string ?? keyring.likeliestDoor(for: message?.pin ?? "")] else {
                    throw Self.noKeypad
                }
                guard message != nil else { throw Reply.refused("malformed", "A PIN is 5 to 12 digits.") }
                return WebResponse(keeper.answer(message, on: .web))
            })
    }
}
