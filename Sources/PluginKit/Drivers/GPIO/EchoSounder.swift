import Glibc
import HubCore

/// An HC-SR04 or its like, on the two GPIO lines that a section names under `trigger` and `echo`.
///
/// The kernel stamps each edge of the echo as it happens, so a thread that is woken late still measures right.
public struct EchoSounder: Sendable {
    /// The speed of sound at 20 °C. It changes by 1.7% for each 10 °C, which is far less than the levels of a garage
    /// differ.
    private static let metresPerSecond = 343.0
    /// With no echo, these sensors end the pulse by themselves after 38 to 200 ms.
    private static let (furthest, patienceInMilliseconds): (Double, Int32) = (5, 250)

    private let trigger: GPIOAddress
    private let echo: GPIOAddress

    public init(_ config: Config, hub: Context) {
        config.require("trigger", example: "{line: GPIO23}")
        config.require("echo", example: "{line: GPIO24}")
        trigger = GPIOAddress(config.section("trigger"), hub: hub)
        echo = GPIOAddress(config.section("echo"), hub: hub)
        for (key, address) in [("trigger", trigger), ("echo", echo)] {
            hub.status.addCheck("\(config.path).\(key)", needsBroker: false, address.finding)
        }
    }

    /// Takes the lines, and returns a function that measures once. It blocks, and gives metres, or nil for no echo.
    public func open() throws(Failure) -> () throws(Failure) -> Double? {
        let trigger = try GPIOLine(trigger, isOutput: true, activeLow: false)
        let echo = try GPIOLine(echo, isOutput: false, activeLow: false, pull: -1)
        return { () throws(Failure) in
            while try echo.nextEdge(withinMilliseconds: 0) != nil {}
            try trigger.set(active: true)
            usleep(20)
            try trigger.set(active: false)
            guard let rise = try echo.nextEdge(withinMilliseconds: Self.patienceInMilliseconds), rise.isRising,
                let fall = try echo.nextEdge(withinMilliseconds: Self.patienceInMilliseconds), !fall.isRising
            else { return nil }
            let metres = (fall.time - rise.time).seconds * Self.metresPerSecond / 2
            return metres <= Self.furthest ? metres : nil
        }
    }
}
