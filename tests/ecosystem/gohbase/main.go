// The job for gohbase. Its arguments are the server's address, then the tables to create and run on in turn.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/filter"
	"github.com/tsuna/gohbase/hrpc"
)

const rows = 2000

var ctx = context.Background()

func main() {
	address := os.Args[1]
	for _, table := range os.Args[2:] {
		families := map[string]map[string]string{"f": nil}
		check(gohbase.NewAdminClient(address).CreateTable(hrpc.NewCreateTable(ctx, []byte(table), families)))
		client := gohbase.NewClient(address)
		writeAndScan(client, table)
		change(client, table)
		getLargeRows(client, table)
		client.Close()
		fmt.Println("passed on", table)
	}
}

func writeAndScan(client gohbase.Client, table string) {
	var all []string
	for first := 0; first < rows; first += 100 {
		concurrently(100, func(i int) { put(client, table, key(first+i), city(first+i)) })
		pace(first + 50)
	}
	for n := range rows {
		all = append(all, key(n)+" "+city(n))
	}
	expect("scan", all, scan(client, table, hrpc.NumberOfRows(100)))
	expect("filter", all[1200:1300], scan(client, table, hrpc.Filters(filter.NewPrefixFilter([]byte("row12")))))
}

func change(client gohbase.Client, table string) {
	for n := range int64(20) {
		expect("increment", n+1, must(client.Increment(must(hrpc.NewIncStrSingle(ctx, table, "total", "f", "n", 1)))))
	}
	checkAndPut := func(old string) bool {
		move := must(hrpc.NewPutStr(ctx, table, key(5), cell("moved")))
		return must(client.CheckAndPut(move, "f", "city", []byte(old)))
	}
	expect("a check that fails", false, checkAndPut("elsewhere"))
	expect("a check that holds", true, checkAndPut(city(5)))
	must(client.Append(must(hrpc.NewAppStr(ctx, table, key(5), cell("!")))))
	expect("get", "moved!", string(get(client, table, key(5))[0].Value))
	must(client.Delete(must(hrpc.NewDelStr(ctx, table, key(5), nil))))
	expect("deleted", 0, len(get(client, table, key(5))))
}

// gohbase gathers concurrent gets into one batch, whose reply here is larger than a Java client would be sent.
func getLargeRows(client gohbase.Client, table string) {
	large := strings.Repeat("x", 200_000)
	put(client, table, "large", large)
	concurrently(100, func(int) { expect("large get", true, string(get(client, table, "large")[0].Value) == large) })
}

func key(n int) string  { return fmt.Sprintf("row%04d", n) }
func city(n int) string { return fmt.Sprint("city", n%7) }

func cell(value string) map[string]map[string][]byte {
	return map[string]map[string][]byte{"f": {"city": []byte(value)}}
}

func put(client gohbase.Client, table, row, value string) {
	must(client.Put(must(hrpc.NewPutStr(ctx, table, row, cell(value)))))
}

func get(client gohbase.Client, table, row string) []*hrpc.Cell {
	return must(client.Get(must(hrpc.NewGetStr(ctx, table, row)))).Cells
}

func scan(client gohbase.Client, table string, option func(hrpc.Call) error) (lines []string) {
	scanner := client.Scan(must(hrpc.NewScanStr(ctx, table, option)))
	for {
		result, err := scanner.Next()
		if err == io.EOF {
			return lines
		}
		check(err)
		lines = append(lines, fmt.Sprintf("%s %s", result.Cells[0].Row, result.Cells[0].Value))
		pace(len(lines))
	}
}

// Lets a split happen in the middle of a loop over the rows.
func pace(n int) {
	if n%500 == 250 {
		time.Sleep(time.Second)
	}
}

func concurrently(count int, call func(int)) {
	var calls sync.WaitGroup
	calls.Add(count)
	for i := range count {
		go func() {
			defer calls.Done()
			call(i)
		}()
	}
	calls.Wait()
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(what string, expected, actual any) {
	if !reflect.DeepEqual(expected, actual) {
		log.Panicf("%s: expected %v, but got %v", what, expected, actual)
	}
}
