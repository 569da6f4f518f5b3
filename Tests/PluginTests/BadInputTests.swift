import BuiltInPlugins
import HubTesting
import Testing

@testable import HubCore

/// Inputs of the kinds that `make fuzz` has crashed the hub with.
@Suite("Bad input") struct BadInputTests {
    @Test(arguments: ["energy correct", "history"]) func aRequestWithoutItsOperandsIsRefused(command: String) throws {
        let hub = try TestHub("energy: {}\nhistory: {}", plugins: builtInPlugins)
        #expect(hub.virtual.control(Arguments(command: command))?.error == "malformed")
    }
}
