import FoundationEssentials
import HubCore
import Testing

struct DateTests {
    @Test(arguments: [
        (1e300, "9999-12-31T23:59:59.000Z"), (.infinity, "9999-12-31T23:59:59.000Z"),
        (-0.25, "1969-12-31T23:59:59.750Z"),
    ])
    func anyDateCanBeWritten(seconds: Double, text: String) {
        #expect(Date(timeIntervalSince1970: seconds).rfc3339 == text)
    }

    @Test(arguments: [1e300, -1e300, .nan]) func andShownInLocalTime(seconds: Double) {
        let date = Date(timeIntervalSince1970: seconds)
        #expect(!LocalTime.text(date).isEmpty && (0..<7).contains(LocalTime.weekTime(date).weekday))
    }
}
