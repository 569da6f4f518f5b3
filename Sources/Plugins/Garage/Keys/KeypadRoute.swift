import HubCore
import Services

/// The keypad of the web page, for all doors.
final class KeypadRoute {
    var keepers: [String: Doorkeeper] = [:]

    init(keyring: Keyring, hub: Context) {
        hub.services.provide(
            WebRoute("POST", "/api/keypad", for: .guest) { [unowned self] request in
                let body = try request.order(at: hub.now)
                let message = PinMessage(json: body)
                guard let keeper = keepers[body["door"].string ?? keyring.likeliestDoor(for: message?.pin ?? "")] else {
                    throw Reply.refused("not_found", "There is no such keypad.")
                }
                return WebResponse(keeper.answer(message, on: .web))
            })
    }
}
