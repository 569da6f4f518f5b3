import HubCore

/// A request that the web plugin has let in, for another plugin to answer. The subject is `keypad`, `keypad/DOOR`,
/// `owntracks/PERSON`, `checkin/PERSON` or `checkout/PERSON`.
package final class WebCall: Signal {
    package static let topic = "web"

    package let body: [UInt8]
    /// Sent once the event's changes are on disk.
    package var reply: Reply?

    package init(body: [UInt8]) { self.body = body }
}
