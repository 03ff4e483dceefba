// Package users shows a test that starts its own server. It needs rowgate on the PATH.
package users

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"rowgate/clients/go/connect"
	"rowgate/clients/go/gen/hbase2"
)

// startRowgate returns the address of an empty server that ends with the test.
func startRowgate(t *testing.T) string {
	server := exec.Command("rowgate", "serve", "--temporary", "--port", "0", "--strict")
	server.Stderr = os.Stderr
	output, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Process.Signal(os.Interrupt); server.Wait() })
	var port int
	if _, err := fmt.Fscan(output, &port); err != nil {
		t.Fatal("rowgate did not start: ", err)
	}
	return fmt.Sprint("127.0.0.1:", port)
}

func TestUsers(t *testing.T) {
	client, err := connect.Dial(startRowgate(t))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ctx, users, info, ada := context.Background(), []byte("users"), []byte("info"), []byte("ada")

	table := &hbase2.TTableDescriptor{
		TableName: &hbase2.TTableName{Qualifier: users},
		Columns:   []*hbase2.TColumnFamilyDescriptor{{Name: info}},
	}
	if err := client.CreateTable(ctx, table, nil); err != nil {
		t.Fatal(err)
	}
	name := &hbase2.TColumnValue{Family: info, Qualifier: []byte("name"), Value: []byte("Ada Lovelace")}
	if err := client.Put(ctx, users, &hbase2.TPut{Row: ada, ColumnValues: []*hbase2.TColumnValue{name}}); err != nil {
		t.Fatal(err)
	}
	row, err := client.Get(ctx, users, &hbase2.TGet{Row: ada})
	if err != nil || string(row.ColumnValues[0].Value) != "Ada Lovelace" {
		t.Fatal(row, err)
	}
}
