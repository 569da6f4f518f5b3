import BuiltInPlugins
import Gate
import HubCore
import HubTesting
import Testing

@Suite struct GateTests {
    private let hub: TestHub

    init() throws {
        let configuration = """
            people: {mira: {owntracks: owntracks/mira/phone}}
            geofence: {home: {latitude: 47.1, longitude: 8.2}}
            door_sensor: {reed: {mqtt: {topic: reed}}}
            lights: {drive: {usb_relay: {port: /dev/ttyUSB0, channel: 2}}}
            garage: {gate: {relay: {usb_relay: {port: /dev/ttyUSB0}}, closed_sensor: reed}}
            homecomings: {light: drive}
            """
        hub = try TestHub(configuration, plugins: builtInPlugins + [Homecomings.self])
    }

    private func report(latitude: Double) {
        hub.advance(by: .seconds(60))
        let time = Int(hub.now.timeIntervalSince1970)
        hub.receive("owntracks/mira/phone", #"{"_type":"location","lat":\#(latitude),"lon":8.2,"tst":\#(time)}"#)
    }

    @Test func onlyCrossingTheFenceInwardsCounts() {
        for latitude in [47.1, 47.2] { report(latitude: latitude) }
        #expect(hub.state(of: "light.drive") == "off")
        for latitude in [47.1, 47.1] { report(latitude: latitude) }
        #expect(hub.state(of: "light.drive") == "on")
        #expect(hub.state(of: "tally.homecomings") == "1")
        hub.receive("hub/tally/homecomings/set", "reset")
        #expect(hub.state(of: "tally.homecomings") == "0")
    }

    @Test func theGateTakesTheDriver() {
        hub.receive("reed", "closed")
        #expect(hub.send("OPEN", to: EntityID(.cover, "gate")) == .ok)
        #expect(hub.state(of: "cover.gate") == "opening")
    }
}
